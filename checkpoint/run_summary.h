#pragma once

#include <string>
#include <vector>

#include "core/base/json_file.h"

// What a run's metrics.jsonl says of it.
namespace attend {

struct ValidationLines {
  std::string set;
  std::vector<const Json*> lines;  // of `metrics`
};

// The sets are in the order in which they first appear.
std::vector<ValidationLines> validation_lines_by_set(const std::vector<Json>& metrics);

// For each set: {"set", "latest": {"step", "nll", "bleu", "chrf"}, "best": {"nll": {"step",
// "value"}, ...}}. The baseline at step 0 is never the best.
Json validation_summary(const std::vector<Json>& metrics);

// The last validation that the trainer found to be the best: {"step", "set", "nll", ...}, or null.
Json best_validation(const std::vector<Json>& metrics);

// At the pace of the last report, or null.
Json seconds_left(const std::vector<Json>& metrics);

}  // namespace attend
