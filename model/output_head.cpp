#include "model/output_head.h"

#include "model/ops/project.h"

namespace attend {

at::Tensor OutputHead::logits(const kernels::Kernels& kernels, const at::Tensor& hidden) const {
  return ops::project(kernels, hidden, projection.weight, projection.bias).narrow(1, 0, size);
}

OutputHead OutputHead::restricted_to(const at::Tensor& rows) const {
  const auto restricted = [&](const ops::Parameter& whole) -> ops::Parameter {
    if (!whole.defined()) return {};
    const at::Tensor values = whole.compute_value().index_select(0, rows);
    const ops::FlatBuffers buffers{
        .weights = values.to(at::kFloat), .compute_weights = values, .frozen_from = 0};
    return {std::make_shared<ops::FlatBuffers>(buffers), 0, values.sizes().vec()};
  };
  return {{restricted(projection.weight), restricted(projection.bias)}, rows.numel(), rows.numel()};
}

}  // namespace attend
