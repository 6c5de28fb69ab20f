#pragma once

#include <ATen/core/Tensor.h>

#include "model/kernels/dropout_bits.h"

namespace attend::ops {

// The dropout of one place in the model, for one side of one micro-batch.
struct Dropout {
  double rate = 0;
  uint32_t site = 0;
  at::Tensor rng_state;  // int64 [2]: see kernels::Dropout. Undefined outside training

  bool active() const { return rate > 0 && rng_state.defined(); }
  kernels::Dropout for_kernel() const;
  // The reference of what the kernels do to x [tokens, width].
  at::Tensor operator()(const at::Tensor& x) const;
};

}  // namespace attend::ops
