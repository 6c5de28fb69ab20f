#pragma once

#include <string>
#include <vector>

#include "core/config/config.h"
#include "train/run/job.h"
#include "train/run_length.h"

// What a run says of its length before it starts.
namespace attend {

// "Planned: about 3084 steps, 12 epochs; warm-up is 800 steps, about 3.11 epochs"
std::string describe_plan(const Config& config, const RunLength& length);

// A warning for each way in which the length does not suit the data or the other settings.
std::vector<std::string> doubts_about_plan(const Config& config, const RunLength& length);

// Logs the sizes of the model and the data, describe_plan(), and doubts_about_plan().
void log_plan(const Job& job);
// The part of that about the run's length, which a timed run logs once it has fixed its steps.
void log_length(const Job& job);
// Logs the new mix of corpora, if `step` is the first after train.reweight_step.
void log_new_stage(const Job& job, int64_t step);

// Logs the model that --init names, and which of its layers the new run takes.
void log_start_from_init(const Job& job);

}  // namespace attend
