#pragma once

#include "model/kernels/kernels.h"
#include "model/ops/autograd.h"
#include "model/ops/parameter.h"

namespace attend::ops {

// x [tokens, in] times weight [out, in] transposed, plus `bias` if defined. Backward adds the
// weight's gradient straight into the flat buffer.
Tensor project(const kernels::Kernels& kernels, const Tensor& x, const Parameter& weight,
               const Parameter& bias = {});

// What a GEMM does to its result before storing it.
struct Epilogue {
  Parameter bias;
  bool relu = false;
};

// The projection of an input that has other readers too. Its backward ignores the epilogue. The op
// that reads the result must compute the gradients of the bias and the ReLU, which is cheap while
// that op has the gradient at hand.
Tensor project(const kernels::Kernels& kernels, Shared& x, const Parameter& weight,
               const Epilogue& epilogue = {});

// Returns `x`, to whose rows `bias` has already been added, with a backward that computes the
// bias's gradient. Does nothing if `bias` is undefined or frozen.
Tensor with_bias_gradient(const kernels::Kernels& kernels, const Tensor& x, const Parameter& bias);

// Adds the rows of `gradient` to the gradient of `bias`, perhaps as a deferred sum.
void add_bias_gradient(const kernels::Kernels& kernels, const Tensor& gradient,
                       const Parameter& bias);

}  // namespace attend::ops
