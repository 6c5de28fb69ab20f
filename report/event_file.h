#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>

namespace attend {

// A new file of scalars for TensorBoard. A failed write is only a warning, since metrics.jsonl
// holds the same numbers.
class EventFile {
 public:
  // TensorBoard forgets what the folder's earlier files say of `first_step` and later steps.
  EventFile(const std::filesystem::path& folder, int64_t first_step);

  void add(int64_t step, const std::map<std::string, double>& scalars);

 private:
  void write_event(int64_t step, const std::string& content);

  std::filesystem::path path_;
  std::ofstream file_;
  bool has_failed_ = false;
};

}  // namespace attend
