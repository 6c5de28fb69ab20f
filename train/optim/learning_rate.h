#pragma once

#include "core/config/config.h"
#include "train/run_length.h"

namespace attend {

// The rate at the end of the warm-up: train.peak_lr if that is set, and else train.lr_scale times
// the paper's d_model^-0.5 * warmup^-0.5.
double peak_learning_rate(const Config& config);

// The rate of the step after `point`. Every schedule warms up linearly to the peak rate.
double learning_rate(const Config& config, const RunLength& length, const RunPoint& point);

}  // namespace attend
