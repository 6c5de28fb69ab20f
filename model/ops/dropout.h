#pragma once

#include <ATen/core/Tensor.h>

#include "model/kernels/dropout_bits.h"

namespace attend::ops {

// The dropout of one place in the model, for one side of one micro-batch.
struct Dropout {
  double rate = 0;
  uint32_t site = 0;     // numbers the place, so that each place draws its own mask
  at::Tensor rng_state;  // int64 [2]: see kernels::Dropout. Undefined outside training

  bool active() const { return rate > 0 && rng_state.defined(); }
  kernels::Dropout for_kernel() const;
  // Returns x, [tokens, width], after dropout. This is the reference: the kernels draw the same
  // mask.
  at::Tensor operator()(const at::Tensor& x) const;
};

}  // namespace attend::ops
