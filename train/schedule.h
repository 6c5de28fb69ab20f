#pragma once

#include "core/config/config.h"
#include "train/stopping.h"

// What is due at which step. None of it depends on the clock or the hardware.
namespace attend {

bool is_time_to_report(const Config& config, const RunPoint& point);
bool is_time_to_validate(const Config& config, const RunPoint& point);
bool is_time_to_save(const Config& config, const RunPoint& point);

}  // namespace attend
