#pragma once

#include "model/kernels/kernels.h"
#include "model/ops/parameter.h"

namespace attend::ops {

// x [tokens, in] times weight [out, in] transposed, plus `bias` if defined. Backward adds the
// weight's gradient straight into the flat buffer.
at::Tensor project(const kernels::Kernels& kernels, const at::Tensor& x, const Parameter& weight,
                   const Parameter& bias = {});

}  // namespace attend::ops
