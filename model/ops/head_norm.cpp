#include "model/ops/head_norm.h"

#include <ATen/ops/cat.h>

#include "model/ops/fused.h"

namespace attend::ops {
namespace {

Tensor reference(const Tensor& x, int64_t heads, int64_t head_size) {
  const int64_t width = heads * head_size;
  const Tensor head = x.slice(1, 0, width).to(at::kFloat).reshape({x.size(0), heads, head_size});
  const Tensor scale = head.square().mean(2, /*keepdim=*/true).add(kernels::kNormEpsilon).rsqrt();
  return at::cat({head.mul(scale).flatten(1).to(x.scalar_type()), x.slice(1, width)}, 1);
}

}  // namespace

Tensor head_norm(const Kernels& kernels, Tensor&& x, int64_t heads, int64_t head_size) {
  const timing::Scope scope = timed("QK-norm");
  if (!kernels.head_norm) return reference(x, heads, head_size);
  const Tensor values = readable(kernels, x.detach());
  const Tensor scales = empty_floats({x.size(0), heads}, x);
  const auto arguments = [=](void* gradient) {
    return kernels::HeadNorm{.shape = shape_of(values),
                             .heads = heads,
                             .head_size = head_size,
                             .values = values.data_ptr(),
                             .scales = scales.data_ptr<float>(),
                             .gradient = gradient};
  };
  kernels.head_norm->forward(arguments(nullptr));
  return differentiable(values.detach().to(x.scalar_type()), {x},
                        [arguments, &kernels](const Tensor& consumed) {
                          const Tensor gradient = readable(kernels, consumed);
                          kernels.head_norm->backward(arguments(gradient.data_ptr()));
                          return std::vector{gradient.to(consumed.scalar_type())};
                        });
}

}  // namespace attend::ops
