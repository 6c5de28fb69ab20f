#pragma once

#include <cstdint>

#include "core/config/config.h"
#include "train/stopping.h"

// What is due at which step. None of it depends on the clock or the hardware.
namespace attend {

bool is_time_to_report(const TrainConfig& config, const RunPoint& point);
bool is_time_to_validate(const Config& config, const RunPoint& point);
bool is_time_to_save(const Config& config, const RunPoint& point);

// From 0 to 1, for a corpus of `pairs`.
double fraction_done(const TrainConfig& config, const RunPoint& point, int64_t pairs);

}  // namespace attend
