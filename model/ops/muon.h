#pragma once

#include <array>
#include <span>

#include "core/flat_layout.h"
#include "model/ops/adam.h"

namespace attend::ops {

// One Newton-Schulz iteration takes each singular value s to a s + b s³ + c s⁵.
struct NewtonSchulz {
  double a, b, c;
};

// Jordan et al.'s five lift small values fast, and leave all from 0.002 up between about 0.7
// and 1.2.
inline constexpr NewtonSchulz kUsualIteration{3.4445, -4.7750, 2.0315};
inline constexpr std::array kFiveIterations{kUsualIteration, kUsualIteration, kUsualIteration,
                                            kUsualIteration, kUsualIteration};
// These leave the values from 0.02 up between 0.85 and 1.3, which does for a narrow model.
inline constexpr std::array<NewtonSchulz, 3> kThreeIterations{
    {{6.9, -18.0, 12.6}, {3.45, -2.6, 0.55}, {2.3, -1.68, 0.42}}};

// One step of Muon (Jordan et al. 2024) for matrices of one `shape`. A matrix's update is its
// Nesterov momentum, orthogonalized by Newton-Schulz iterations, which bring all singular values
// near 1. The update is then scaled to the size of an Adam update (Liu et al. 2025), so that Muon
// and Adam can share a learning rate and a weight decay.
//
// The momentum is kept in `first_moments`, and decays by `step.beta1`. Also clears the gradients.
void muon(const kernels::Kernels& kernels, std::span<AdamBuffers> matrices, const Shape& shape,
          const AdamStep& step, std::span<const NewtonSchulz> iterations);

}  // namespace attend::ops
