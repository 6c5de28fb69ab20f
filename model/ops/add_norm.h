#pragma once

#include "model/kernels/kernels.h"
#include "model/ops/autograd.h"
#include "model/ops/dropout.h"
#include "model/ops/parameter.h"
#include "model/plan/compute_plan.h"

namespace attend::ops {

// A sub-layer's output, before the bias of its last projection.
struct Branch {
  at::Tensor projected;  // [tokens, d_model]
  Parameter bias;        // may be undefined
  Dropout dropout;
};

// LayerNorm(x + dropout(projected + bias)). An empty `norm` leaves out the LayerNorm.
Tensor add_norm(const ComputePlan& plan, const Tensor& x, Branch&& branch,
                const WeightAndBias& norm);

// LayerNorm(x) alone, for pre-norm layers.
Tensor layer_norm(const ComputePlan& plan, Shared& x, const WeightAndBias& norm);

// Whether add_norm() and layer_norm() use a kernel at this width, and not their reference.
inline bool fuses_add_norm(const kernels::Kernels& kernels, int64_t width) {
  return kernels.add_norm && width <= kernels.widest_norm;
}

}  // namespace attend::ops
