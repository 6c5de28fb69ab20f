#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/config.h"
#include "core/side.h"

namespace attend {

enum class RunState { kRunning, kStopped, kDone, kFailed };

// The files of a run, but for its checkpoints. Only rank 0 writes them.
class RunFolder {
 public:
  explicit RunFolder(std::filesystem::path path) : path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }
  bool exists() const;
  // Throws an InputError if the folder holds something other than a run.
  void check_usable() const;

  void create() const;
  // Marks the run as running, and copies all later log messages to train.log. Only the holder of
  // the run's Lease may call it.
  void open(int64_t step) const;
  // For a resume at `step`: drops the metrics of later steps, which will be done again. It also
  // drops the validation of `step` itself, unless the checkpoint records it (`is_validated`).
  void rewind(int64_t step, bool is_validated) const;

  void write_status(RunState state, int64_t step, std::string_view reason = "") const;
  // write_status() with kFailed. It never throws, since the disk may be what failed.
  void note_failure(int64_t step, std::string_view reason) const;
  nlohmann::ordered_json read_status() const;

  // Appends one line to metrics.jsonl.
  void append_metrics(nlohmann::ordered_json line) const;

  // Returns the lines of metrics.jsonl, without any that a crash has cut short.
  std::vector<nlohmann::ordered_json> read_metrics() const;

  std::filesystem::path config_file() const;
  void write_config(const Config& config) const;
  Config read_config() const;

  // A few validation pairs, for attend report to translate.
  void write_samples(const std::vector<BothSides<std::string>>& pairs) const;
  std::vector<BothSides<std::string>> read_samples() const;

 private:
  std::filesystem::path path_;
};

}  // namespace attend
