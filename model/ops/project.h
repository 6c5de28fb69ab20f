#pragma once

#include "model/ops/parameter.h"

namespace attend::ops {

// x [tokens, in] times weight [out, in] transposed, plus `bias` if defined. The products are
// LibTorch's; backward adds the weight's gradient straight into the flat buffer.
at::Tensor project(const at::Tensor& x, const Parameter& weight, const Parameter& bias = {});

// sum += a b, where `sum` is fp32 whatever the type of the factors.
void accumulate_product(at::Tensor sum, const at::Tensor& a, const at::Tensor& b);

}  // namespace attend::ops
