#pragma once

#include <string>
#include <vector>

#include "core/config/config.h"
#include "train/run/job.h"
#include "train/run_length.h"

// What a run says of its length before it starts.
namespace attend {

// "Planned: 12 epochs, about 3084 steps; the warm-up is 800 steps, about 3.1 epochs"
std::string describe_plan(const Config& config, const RunLength& length);

// A warning for each way in which the length does not suit the data or the other settings.
std::vector<std::string> doubts_about_plan(const Config& config, const RunLength& length);

// All that a run says of itself before it starts, those two included.
void log_plan(const Job& job);
// Says so if the step with that number is the first with another mix of the corpora.
void log_new_stage(const Job& job, int64_t step);

// What a new run takes from --init.
void log_start_from_init(const Job& job);

}  // namespace attend
