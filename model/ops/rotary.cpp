#include "model/ops/rotary.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>

#include "model/ops/fused.h"

namespace attend::ops {
namespace {

Tensor reference(const Tensor& x, int64_t heads, const Tensor& positions, const Tensor& sinusoids) {
  const int64_t width = heads * sinusoids.size(1);
  const auto halves = [&](const Tensor& rows, int64_t count) {
    return rows.reshape({x.size(0), count, -1, 2}).unbind(3);
  };
  const std::vector<Tensor> pair = halves(x.slice(1, 0, width), heads);
  const std::vector<Tensor> angle = halves(sinusoids.index_select(0, positions), 1);
  const Tensor turned = at::stack({pair[0].mul(angle[1]).sub(pair[1].mul(angle[0])),
                                   pair[1].mul(angle[1]).add(pair[0].mul(angle[0]))},
                                  3);
  return at::cat({turned.flatten(1).to(x.scalar_type()), x.slice(1, width)}, 1);
}

}  // namespace

Tensor rotary(const Kernels& kernels, Tensor&& x, int64_t heads, const Tensor& positions,
              const Tensor& sinusoids) {
  const timing::Scope scope = timed("rotary positions");
  if (kernels.rotary == nullptr) return reference(x, heads, positions, sinusoids);
  const auto turn = [=, &kernels](const Tensor& consumed, float sign) {
    const Tensor values = readable(kernels, consumed.detach());
    kernels.rotary({.shape = shape_of(values),
                    .heads = heads,
                    .head_size = sinusoids.size(1),
                    .positions = positions.const_data_ptr<int32_t>(),
                    .sinusoids = sinusoids.const_data_ptr<float>(),
                    .sign = sign,
                    .values = values.data_ptr()});
    return values.to(consumed.scalar_type());
  };
  return differentiable(turn(x, 1), {x},
                        [turn](const Tensor& gradient) { return std::vector{turn(gradient, -1)}; });
}

}  // namespace attend::ops
