#pragma once

#include <ATen/core/Tensor.h>

#include "model/kernels/kernels.h"

// On a GPU the gradient of a bias or a gain is left in parts, and one launch adds up those of many
// ops. Backward does that before anyone may look: see on_backward() and backpropagate(). The list
// is the calling thread's.
namespace attend::ops {

struct SumScratch {
  at::Tensor memory;
  kernels::SumScratch for_kernel;
};

// For a kernel that sums `columns` columns in all.
SumScratch sum_scratch(const kernels::Kernels& kernels, int64_t columns, const at::Tensor& beside);

void finish_deferred_sums();
void forget_deferred_sums();

}  // namespace attend::ops
