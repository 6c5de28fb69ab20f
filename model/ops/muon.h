#pragma once

#include <span>

#include "core/flat_layout.h"
#include "model/ops/adam.h"

namespace attend::ops {

// Muon (Jordan et al. 2024) for matrices of one shape. Each moves against its Nesterov momentum,
// with all singular values brought near 1 by Newton-Schulz iterations, and is scaled to the size of
// an update of Adam's (Liu et al. 2025), so that the two share a learning rate and a weight decay.
//
// The momentum's decay is `step.beta1`, and it lies in the first moments. Also clears the
// gradients.
void muon(const kernels::Kernels& kernels, std::span<AdamBuffers> matrices, const Shape& shape,
          const AdamStep& step, int iterations = 5);

}  // namespace attend::ops
