#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace attend {

// The folder RUN/checkpoints. Lists are in the order of the steps.
class RunCheckpoints {
 public:
  explicit RunCheckpoints(const std::filesystem::path& run) : folder_(run / "checkpoints") {}

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path path_for(int64_t step) const;
  std::vector<std::filesystem::path> all() const;
  // All but those that were saved since the run's loss blew up, or its gradients ceased to be
  // finite.
  std::vector<std::filesystem::path> before_divergence() const;
  // The last `count` scheduled ones of those, or as many as there are. Older ones are not opened.
  std::vector<std::filesystem::path> last(int64_t count) const;
  // The `count` that are best by train.best_by, or as many as were validated, recovery ones aside.
  // A result by a set or a metric that the run has since replaced does not count, here or in
  // prune().
  std::vector<std::filesystem::path> best(int64_t count) const;
  // The one that the run stands for as a model: its best if it has stopped early, and else its
  // newest from before any divergence. Throws an InputError if there is none from before.
  std::filesystem::path model() const;

  // Renames a damaged checkpoint to step-N.damaged, which no list holds. Returns the new path.
  static std::filesystem::path set_aside(const std::filesystem::path& checkpoint);

  // Removes scheduled checkpoints but the last `keep` (0 keeps all), recovery ones that two newer
  // checkpoints have replaced, those that were once the best, and what a crash left half written;
  // never the best checkpoint, nor best(keep_best). Call it only between saves.
  void prune(int64_t keep, int64_t keep_best) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace attend
