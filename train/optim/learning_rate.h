#pragma once

#include <cstdint>

#include "core/config/config.h"

namespace attend {

// The paper's: d_model^-0.5 * min(step^-0.5, step * warmup^-1.5), from step 1, scaled as
// configured.
double learning_rate(const Config& config, int64_t step);

}  // namespace attend
