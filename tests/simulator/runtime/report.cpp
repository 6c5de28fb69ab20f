#include "tests/simulator/runtime/report.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "tests/simulator/runtime/machine.h"

namespace simulator {
namespace {

constexpr std::array<const char*, static_cast<size_t>(Count::kKinds)> kCountNames{
    "own_kernels",           "gemms",
    "libtorch_kernels",      "copies",
    "collectives",           "tf32_gemms",
    "graphs_replayed",       "graphs_recorded",
    "stream_syncs",          "event_syncs",
    "bytes_to_host",         "collective_bytes",
    "embedded_rows",         "norm_backward_blocks",
    "gemms_with_16_bit_sums"};

struct Step {
  std::array<int64_t, kCountNames.size()> counts{};
  std::map<std::string, int64_t> by_name;
  int64_t peak_memory_bytes = 0;

  int64_t operator[](Count kind) const { return counts[static_cast<size_t>(kind)]; }
  int64_t launches() const {
    return std::reduce(counts.begin(), counts.begin() + static_cast<int>(Count::kLastLaunch) + 1);
  }
};

struct Report {
  std::vector<Step> steps{1};  // the first is the start, and the last is still open
  int64_t memory_bytes = 0;
  std::string step_at = option("STEP_AT");
};

Report& report() {
  static auto* const state = new Report;
  return *state;
}

nlohmann::json to_json(const Step& step) {
  nlohmann::json json{{"launches", step.launches()},
                      {"peak_memory_bytes", step.peak_memory_bytes},
                      {"by_name", step.by_name}};
  for (size_t i = 0; i < kCountNames.size(); ++i) json[kCountNames[i]] = step.counts[i];
  return json;
}

}  // namespace

void count(Count kind, int64_t amount) {
  report().steps.back().counts[static_cast<size_t>(kind)] += amount;
}

void count_launch(Count kind, const std::string& name) {
  if (name.starts_with(report().step_at)) {
    report().steps.push_back({.peak_memory_bytes = report().memory_bytes});
  }
  count(kind);
  ++report().steps.back().by_name[name];
}

void note_memory(int64_t bytes_in_use) {
  report().memory_bytes = bytes_in_use;
  int64_t& peak = report().steps.back().peak_memory_bytes;
  peak = std::max(peak, bytes_in_use);
}

void write_report() {
  const std::vector<Step>& steps = report().steps;
  if (const std::filesystem::path folder = option("REPORT"); !folder.empty()) {
    std::filesystem::create_directories(folder);
    nlohmann::json all = nlohmann::json::array();
    for (const Step& step : steps) all.push_back(to_json(step));
    std::ofstream(folder / std::format("rank-{}.json", machine().rank)) << all.dump(1) << '\n';
  }
  if (machine().rank != 0 || steps.size() < 3) return;
  const auto replayed = std::find_if(steps.rbegin() + 1, steps.rend(), [](const Step& step) {
    return step[Count::kGraphsReplayed] > 0 && step[Count::kGraphsRecorded] == 0;
  });
  const Step& step = replayed != steps.rend() ? *replayed : steps[steps.size() - 2];
  const std::string line = std::format(
      "simulated {}: the last {} step had {} launches ({} of attend's kernels, {} GEMMs, {} of "
      "LibTorch's kernels, {} copies, {} collectives), {} stream syncs and {} event syncs, and "
      "held "
      "{:.2f} GB\n",
      machine().card, replayed != steps.rend() ? "replayed" : "whole", step.launches(),
      step[Count::kOwnKernels], step[Count::kGemms], step[Count::kLibTorchKernels],
      step[Count::kCopies], step[Count::kCollectives], step[Count::kStreamSyncs],
      step[Count::kEventSyncs], static_cast<double>(step.peak_memory_bytes) / 1e9);
  std::fputs(line.c_str(), stderr);
}

}  // namespace simulator
