#pragma once

#include <ATen/core/Tensor.h>

#include "model/kernels/kernels.h"

namespace attend::ops {

// Scales each of the first `heads` heads in each row of `x` to a root mean square of 1. Done to
// queries and keys it is QK-norm (Henry et al. 2020), here without a learned gain.
at::Tensor head_norm(const kernels::Kernels& kernels, at::Tensor&& x, int64_t heads,
                     int64_t head_size);

}  // namespace attend::ops
