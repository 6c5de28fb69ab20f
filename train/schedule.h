#pragma once

#include <cstdint>

#include "core/config/config.h"
#include "core/data_position.h"

// What is due at which step. None of it depends on the clock or the hardware.
namespace attend {

// A run after `step` updates.
struct RunPoint {
  int64_t step = 0;
  DataPosition position;
  int64_t stale_validations = 0;  // since the one with the lowest loss
};

// The paper's: d_model^-0.5 * min(step^-0.5, step * warmup^-1.5), from step 1, scaled as
// configured.
double learning_rate(const Config& config, int64_t step);

bool is_finished(const TrainConfig& config, RunPoint point);
bool is_time_to_report(const TrainConfig& config, RunPoint point);
bool is_time_to_validate(const Config& config, RunPoint point);
bool is_time_to_save(const Config& config, RunPoint point);

// From 0 to 1, for a corpus of `pairs`.
double fraction_done(const TrainConfig& config, RunPoint point, int64_t pairs);

}  // namespace attend
