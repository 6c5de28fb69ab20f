#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace attend {

// The folder RUN/checkpoints. Lists are in the order of the steps.
class RunCheckpoints {
 public:
  explicit RunCheckpoints(const std::filesystem::path& run) : folder_(run / "checkpoints") {}

  std::filesystem::path path_for(int64_t step) const;
  std::vector<std::filesystem::path> all() const;
  std::vector<std::filesystem::path> scheduled() const;

  // Removes scheduled checkpoints but the last `keep` (0 keeps all), recovery ones that two newer
  // checkpoints have replaced, and what a crash left half written. Call it only between saves.
  void prune(int64_t keep) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace attend
