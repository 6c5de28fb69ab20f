#pragma once

#include "model/kernels/kernels.h"
#include "model/ops/dropout.h"
#include "model/ops/parameter.h"

namespace attend::ops {

// dropout(activation(product + bias)). May overwrite `product`, which is [tokens, width].
at::Tensor bias_activation(const kernels::Kernels& kernels, const at::Tensor& product,
                           const Parameter& bias, Activation activation, const Dropout& dropout);

}  // namespace attend::ops
