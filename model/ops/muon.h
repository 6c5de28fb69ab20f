#pragma once

#include <span>

#include "core/flat_layout.h"
#include "model/ops/adam.h"

namespace attend::ops {

// One step of Muon (Jordan et al. 2024) for matrices of one `shape`. A matrix's update is its
// Nesterov momentum, orthogonalized by Newton-Schulz iterations, which bring all singular values
// near 1. The update is then scaled to the size of an Adam update (Liu et al. 2025), so that Muon
// and Adam can share a learning rate and a weight decay.
//
// The momentum is kept in `first_moments`, and decays by `step.beta1`. Also clears the gradients.
void muon(const kernels::Kernels& kernels, std::span<AdamBuffers> matrices, const Shape& shape,
          const AdamStep& step, int iterations = 5);

}  // namespace attend::ops
