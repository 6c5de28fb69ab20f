#pragma once

#include "model/kernels/kernels.h"
#include "model/ops/autograd.h"
#include "model/ops/dropout.h"
#include "model/ops/parameter.h"

namespace attend::ops {

// dropout(activation(projected + bias)). `projected` is [tokens, width].
at::Tensor bias_activation(const kernels::Kernels& kernels, at::Tensor&& projected,
                           const Parameter& bias, Activation activation, const Dropout& dropout);

// dropout(activation(x Wᵀ + bias)): project() and then bias_activation(). A ReLU without dropout
// needs no forward kernel where the GEMM's epilogue can apply it.
Tensor project_and_activate(const kernels::Kernels& kernels, Shared& x,
                            const WeightAndBias& projection, Activation activation,
                            const Dropout& dropout);

}  // namespace attend::ops
