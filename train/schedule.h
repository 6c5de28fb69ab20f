#pragma once

#include "core/config/config.h"
#include "train/run_length.h"

// What is due at which step. None of it depends on the clock or the hardware.
namespace attend {

// Whether the step after `point` has a sampled softmax. The end of a run has not.
bool samples_softmax(const Config& config, const RunLength& length, const RunPoint& point);

bool is_time_to_report(const Config& config, const RunPoint& point);
bool is_time_to_validate(const Config& config, const RunPoint& point);
bool is_time_to_save(const Config& config, const RunPoint& point);

}  // namespace attend
