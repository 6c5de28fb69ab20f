#pragma once

#include <ATen/core/Tensor.h>

#include "model/kernels/kernels.h"

namespace attend::ops {

// Rotary positions (RoPE; Su et al. 2021) for the first `heads` heads in each row of `x`. A head
// is as wide as `sinusoids`, [positions, head size], and each of its pairs of channels turns by one
// of their angles. The product of a query and a key then depends on their distance alone.
at::Tensor rotary(const kernels::Kernels& kernels, at::Tensor&& x, int64_t heads,
                  const at::Tensor& positions, const at::Tensor& sinusoids);

}  // namespace attend::ops
