#include "model/ops/muon.h"

#include <ATen/ops/baddbmm.h>
#include <ATen/ops/linalg_vector_norm.h>

#include <cmath>

#include "model/ops/fused.h"
#include "model/ops/gemm.h"

namespace attend::ops {
namespace {

// a b, for two matrices or for two stacks of matrices.
Tensor product(const Kernels& kernels, const Tensor& a, const Tensor& b) {
  return a.dim() == 3 ? a.bmm(b) : gemm(kernels, a, b);
}

// keep * base + scale * a b
Tensor blend(const Kernels& kernels, double keep, const Tensor& base, double scale, const Tensor& a,
             const Tensor& b) {
  if (a.dim() == 3) return at::baddbmm(base, a, b, keep, scale);
  return gemm(kernels, a, b).mul_(scale).add_(base, keep);
}

// The iterations and the result are in `type`.
Tensor orthogonalized(const Kernels& kernels, const Tensor& matrices, at::ScalarType type,
                      std::span<const NewtonSchulz> iterations) {
  const bool is_tall = matrices.size(-2) > matrices.size(-1);  // the smaller Gram matrix will do
  const Tensor norms = at::linalg_vector_norm(matrices, 2, {-2, -1}, /*keepdim=*/true);
  Tensor x = matrices.div(norms.clamp_min(1e-20)).to(type);
  for (const auto& [a, b, c] : iterations) {
    const Tensor gram = is_tall ? product(kernels, x.mT(), x) : product(kernels, x, x.mT());
    const Tensor higher = blend(kernels, b, gram, c, gram, gram);
    x = is_tall ? blend(kernels, a, x, 1, x, higher) : blend(kernels, a, x, 1, higher, x);
  }
  return x;
}

void reference_momentum(AdamBuffers& buffers, const Tensor& direction, const AdamStep& step) {
  const Tensor g = clipped_gradients(buffers, step);
  const Tensor momentum = buffers.first_moments.lerp(g, 1 - step.beta1);
  assign_unless_skipped(buffers.first_moments, momentum, step);
  direction.copy_(g.lerp(momentum, step.beta1));
  buffers.gradients.zero_();
}

// `shape` is that of one matrix, or of a stack of them.
void update_together(const Kernels& kernels, std::span<AdamBuffers> matrices, const Shape& shape,
                     const AdamStep& step, std::span<const NewtonSchulz> iterations) {
  const bool is_fused = kernels.muon_momentum != nullptr;
  const bool reads_16_bits = is_fused && kernels.reads_16_bits;
  const AdamBuffers& first = matrices.front();
  const at::ScalarType type = (reads_16_bits ? first.compute_weights : first.weights).scalar_type();
  // Until they are normalized, momenta are too small for fp16.
  Tensor directions =
      at::empty({std::ssize(matrices), first.weights.numel()},
                first.weights.options().dtype(type == at::kHalf ? at::kFloat : type));
  const auto arguments = [&](size_t i) {
    return kernels::Muon{adam_arguments(kernels, matrices[i], step),
                         dtype_of(directions.scalar_type()), directions[i].data_ptr()};
  };
  for (size_t i = 0; i < matrices.size(); ++i) {
    is_fused ? kernels.muon_momentum(arguments(i))
             : reference_momentum(matrices[i], directions[i], step);
  }

  directions =
      orthogonalized(kernels, directions.view(shape), type, iterations).view(directions.sizes());

  // An orthogonal matrix's elements have a root mean square of 1 / sqrt(its longer side).
  constexpr double kAdamsRootMeanSquare = 0.2;
  const double scale = kAdamsRootMeanSquare * std::sqrt(std::max(shape.end()[-2], shape.back()));
  for (size_t i = 0; i < matrices.size(); ++i) {
    if (is_fused) {
      kernels::Muon update = arguments(i);
      update.shared.learning_rate *= static_cast<float>(scale);
      kernels.muon_update(update);
    } else {
      move_weights(matrices[i], directions[i].mul(scale), step);
    }
    if (!reads_16_bits) matrices[i].refresh_compute_weights();
  }
}

}  // namespace

void muon(const Kernels& kernels, std::span<AdamBuffers> matrices, const Shape& shape,
          const AdamStep& step, std::span<const NewtonSchulz> iterations) {
  const timing::Scope scope = timed("Muon");
  // A GPU needs them all at once to be busy. On a CPU one at a time stays in the cache.
  if (matrices.front().weights.is_cuda()) {
    return update_together(kernels, matrices, {std::ssize(matrices), shape[0], shape[1]}, step,
                           iterations);
  }
  for (AdamBuffers& matrix : matrices)
    update_together(kernels, {&matrix, 1}, shape, step, iterations);
}

}  // namespace attend::ops
