#include "checkpoint/run_folder.h"

#include <array>
#include <sstream>

#include "checkpoint/run_checkpoints.h"
#include "checkpoint/run_origin.h"
#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/log.h"
#include "core/config/config_file.h"

namespace attend {
namespace {

constexpr FileFormat kStatusFormat{"attend-status", 1};
constexpr FileFormat kSamplesFormat{"attend-samples", 1};
constexpr const char* kSamplesFile = "samples.json";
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
  for (const char* file : {kStatusFile, kMetricsFile, kConfigFile, kSamplesFile, RunOrigin::kFile,
                           "manifest.json", "vocabulary.json"}) {
    if (fs::exists(path_ / file)) {
      throw InputError("{} is not a run, but holds a {}: choose another --out", path_, file);
    }
  }
}

void RunFolder::create() const {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) throw Error("cannot create {}: {}", path_, error.message());
}

void RunFolder::open(int64_t step) const {
  write_status(RunState::kRunning, step);
  log::copy_to(path_ / kLogFile);
}

std::vector<Json> RunFolder::read_metrics() const {
  std::vector<Json> metrics;
  std::istringstream lines(fs::exists(path_ / kMetricsFile) ? read_file(path_ / kMetricsFile) : "");
  for (std::string line; std::getline(lines, line);) {
    Json json = Json::parse(line, nullptr, /*allow_exceptions=*/false);  // a crash may cut one
    if (json.is_object() && json["step"].is_number()) metrics.push_back(std::move(json));
  }
  return metrics;
}

void RunFolder::rewind(int64_t step, bool is_validated) const {
  std::string kept;
  for (const Json& line : read_metrics()) {
    const bool is_done =
        line["step"] < step || (line["step"] == step && (is_validated || !line.contains("set")));
    if (is_done) kept += line.dump() + "\n";
  }
  replace_file(path_ / kMetricsFile, kept);
  write_status(RunState::kRunning, step);
}

fs::path RunFolder::config_file() const {
  return fs::absolute(path_ / kConfigFile);
}

void RunFolder::write_config(const Config& config) const {
  replace_file(config_file(), to_yaml(config));
}

Config RunFolder::read_config() const {
  return load_config(config_file());
}

void RunFolder::write_samples(const std::vector<BothSides<std::string>>& pairs) const {
  Json list = Json::array();
  for (const auto& [source, target] : pairs) {
    list.push_back({{"source", source}, {"target", target}});
  }
  replace_file(path_ / kSamplesFile, to_text(kSamplesFormat.stamp({{"pairs", list}})));
}

std::vector<BothSides<std::string>> RunFolder::read_samples() const {
  if (!fs::exists(path_ / kSamplesFile)) return {};
  return read_json_file(path_ / kSamplesFile, kSamplesFormat, [](const Json& json) {
    std::vector<BothSides<std::string>> pairs;
    for (const Json& pair : json.at("pairs")) {
      pairs.push_back({pair.at("source"), pair.at("target")});
    }
    return pairs;
  });
}

void RunFolder::write_status(RunState state, int64_t step, std::string_view reason) const {
  constexpr std::array kStateNames{"running", "stopped", "done", "failed"};
  const Json status{
      {"state", kStateNames.at(static_cast<size_t>(state))}, {"reason", reason}, {"step", step}};
  const fs::path file = path_ / kStatusFile;
  const std::string text = to_text(kStatusFormat.stamp(status));
  try {
    replace_file(file, text);
  } catch (const Error&) {
    // A full disk has no room for a new file, but the old one's block can still tell of the
    // failure.
    if (state != RunState::kFailed || !fs::exists(file) || fs::file_size(file) > text.size()) throw;
    overwrite_in_place(file, text);
  }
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
