#include "train/run_folder.h"

#include <algorithm>
#include <array>
#include <sstream>

#include "checkpoint/run_checkpoints.h"
#include "core/config_file.h"
#include "core/files.h"
#include "core/json_file.h"
#include "core/log.h"

namespace attend {
namespace {

constexpr FileFormat kStatusFormat{"attend-status", 1};
constexpr int kMetricsVersion = 1;
constexpr const char* kStatusFile = "status.json";
constexpr const char* kMetricsFile = "metrics.jsonl";
constexpr const char* kConfigFile = "config.yaml";
constexpr const char* kLogFile = "train.log";

}  // namespace

bool RunFolder::exists() const {
  return format_of(path_ / kStatusFile) == kStatusFormat.name ||
         !RunCheckpoints(path_).all().empty();
}

// Other files may share the folder, a job's own log for one, but none that we would overwrite.
void RunFolder::check_usable() const {
  if (exists()) return;
  if (fs::exists(path_) && !fs::is_directory(path_)) {
    throw InputError("{} is a file: --out needs a folder", path_);
  }
  for (const char* file :
       {kStatusFile, kMetricsFile, kConfigFile, "manifest.json", "vocabulary.json"}) {
    if (fs::exists(path_ / file)) {
      throw InputError("{} is not a run, but holds a {}: choose another --out", path_, file);
    }
  }
}

void RunFolder::open(const Config& config, int64_t step) const {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) throw Error("cannot create {}: {}", path_, error.message());
  write_status(RunState::kRunning, step);
  replace_file(path_ / kConfigFile, to_yaml(config));
  drop_metrics_after(step);
  log::copy_to(path_ / kLogFile);
}

void RunFolder::drop_metrics_after(int64_t step) const {
  std::string kept;
  std::istringstream lines(fs::exists(path_ / kMetricsFile) ? read_file(path_ / kMetricsFile) : "");
  for (std::string line; std::getline(lines, line);) {
    const Json json =
        Json::parse(line, nullptr, /*allow_exceptions=*/false);  // a crash may cut one
    if (json.is_object() && json.value("step", INT64_MAX) <= step) kept += line + "\n";
  }
  replace_file(path_ / kMetricsFile, kept);
}

void RunFolder::write_status(RunState state, int64_t step, std::string_view reason) const {
  constexpr std::array kStateNames{"running", "stopped", "done", "failed"};
  const Json status{
      {"state", kStateNames.at(static_cast<size_t>(state))}, {"reason", reason}, {"step", step}};
  replace_file(path_ / kStatusFile, to_text(kStatusFormat.stamp(status)));
}

void RunFolder::note_failure(int64_t step, std::string_view reason) const {
  try {
    write_status(RunState::kFailed, step, reason);
  } catch (const std::exception& error) {
    log::write(log::Level::kWarning, error.what());
  }
}

Json RunFolder::read_status() const {
  return read_json_file(path_ / kStatusFile, kStatusFormat);
}

void RunFolder::append_metrics(Json line) const {
  line["format_version"] = kMetricsVersion;
  append_to_file(path_ / kMetricsFile, line.dump() + "\n");
}

}  // namespace attend
