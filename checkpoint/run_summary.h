#pragma once

#include <string>
#include <vector>

#include "core/base/json_file.h"

// Summaries of a run. `metrics` is always the lines of its metrics.jsonl.
namespace attend {

struct ValidationLines {
  std::string set;
  std::vector<const Json*> lines;  // point into `metrics`
};

// Groups the validation lines by validation set, in the order in which the sets first appear.
std::vector<ValidationLines> validation_lines_by_set(const std::vector<Json>& metrics);

// For each set: {"set", "latest": {"step", "nll", "bleu", "chrf"}, "best": {"nll": {"step",
// "value"}, ...}}. The baseline at step 0 is never the best.
Json validation_summary(const std::vector<Json>& metrics);

// The last validation that the trainer found to be the best: {"step", "set", "nll", ...}, or null.
Json best_validation(const std::vector<Json>& metrics);

// The latest estimate of the remaining training time in the metrics, or null if there is none.
Json seconds_left(const std::vector<Json>& metrics);

}  // namespace attend
