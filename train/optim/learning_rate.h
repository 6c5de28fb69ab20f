#pragma once

#include "core/config/config.h"
#include "train/run_length.h"

namespace attend {

// The rate of the step after `point`. Every schedule rises in a line to its peak, which is the
// paper's d_model^-0.5 * warmup^-0.5 unless it is set.
double learning_rate(const Config& config, const RunLength& length, const RunPoint& point);

}  // namespace attend
