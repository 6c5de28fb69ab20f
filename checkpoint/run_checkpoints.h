#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace attend {

// The folder RUN/checkpoints. Each function that returns a list of checkpoints sorts it by step.
class RunCheckpoints {
 public:
  explicit RunCheckpoints(const std::filesystem::path& run) : folder_(run / "checkpoints") {}

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path path_for(int64_t step) const;
  std::vector<std::filesystem::path> all() const;
  // Returns all checkpoints but those saved since the run's loss blew up, or since its gradients
  // ceased to be finite.
  std::vector<std::filesystem::path> before_divergence() const;
  // Returns the last `count` scheduled checkpoints from before any divergence, or as many as there
  // are. Older checkpoints are not opened.
  std::vector<std::filesystem::path> last(int64_t count) const;
  // Returns the `count` best checkpoints by train.best_by, or as many as were validated. Recovery
  // checkpoints are left out. A validation on a set or by a metric that the run has since replaced
  // does not count, here or in prune().
  std::vector<std::filesystem::path> best(int64_t count) const;
  // Returns the checkpoint to use when the run is given as a model. That is the best one if the run
  // has stopped early, and otherwise the newest from before any divergence. Throws an InputError if
  // every checkpoint is from after the divergence.
  std::filesystem::path model() const;

  // Renames a damaged checkpoint to step-N.damaged, which no list holds. Returns the new path.
  static std::filesystem::path set_aside(const std::filesystem::path& checkpoint);

  // Removes scheduled checkpoints but the last `keep` (0 keeps all), recovery checkpoints that have
  // two newer checkpoints, kBest checkpoints that have a newer one, and folders that a crash left
  // half written. It never removes the best checkpoint, or any of best(keep_best). Call it only
  // between saves.
  void prune(int64_t keep, int64_t keep_best) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace attend
