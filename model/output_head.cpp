#include "model/output_head.h"

#include "model/ops/project.h"

namespace attend {

at::Tensor OutputHead::logits(const kernels::Kernels& kernels, const at::Tensor& hidden) const {
  return ops::project(kernels, hidden, projection.weight, projection.bias).narrow(1, 0, size);
}

OutputHead OutputHead::restricted_to(const at::Tensor& rows, bool trains) const {
  const auto restricted = [&](const ops::Parameter& whole) -> ops::Parameter {
    if (!whole.defined()) return {};
    const at::Tensor values = whole.compute_value().index_select(0, rows);
    const bool is_trained = trains && whole.is_trained();
    const ops::FlatBuffers buffers{
        .compute_weights = values,
        .gradients = is_trained ? values.new_zeros(values.sizes(), at::kFloat) : at::Tensor(),
        .frozen_from = is_trained ? INT64_MAX : 0};
    return {std::make_shared<ops::FlatBuffers>(buffers), 0, values.sizes().vec()};
  };
  return {{restricted(projection.weight), restricted(projection.bias)}, rows.numel(), rows.numel()};
}

void OutputHead::add_gradients_of(const OutputHead& restricted, const at::Tensor& rows) const {
  for (const auto part : {&ops::WeightAndBias::weight, &ops::WeightAndBias::bias}) {
    const ops::Parameter& copy = restricted.projection.*part;
    if (copy.is_trained()) (projection.*part).gradient().index_add_(0, rows, copy.gradient());
  }
}

}  // namespace attend
