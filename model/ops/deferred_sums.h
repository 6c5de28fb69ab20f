#pragma once

#include <ATen/core/Tensor.h>

#include "model/kernels/kernels.h"

// The gradient of a bias or a LayerNorm gain is a sum over all rows. A CUDA kernel leaves it as
// partial sums, so that one later launch can finish the sums of many ops. on_backward() and
// backpropagate() finish them before any gradient is read. Each thread has its own list of sums.
namespace attend::ops {

struct SumScratch {
  at::Tensor memory;
  kernels::SumScratch for_kernel;
};

// Allocates room for the partial sums of `columns` columns, on the device of `beside`.
SumScratch sum_scratch(const kernels::Kernels& kernels, int64_t columns, const at::Tensor& beside);

void finish_deferred_sums();  // adds the pending partial sums to their gradients
void forget_deferred_sums();  // drops them instead, after an error

}  // namespace attend::ops
