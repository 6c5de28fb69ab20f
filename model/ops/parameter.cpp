#include "model/ops/parameter.h"

#include <c10/util/strides.h>

#include "model/ops/autograd.h"

namespace attend::ops {

Tensor Parameter::view(const Tensor& flat) const {
  return flat.as_strided(shape_, c10::contiguous_strides(shape_), offset_);
}

std::optional<Parameter> Parameter::joined_with(const Parameter& next) const {
  if (next.offset_ != offset_ + elements_of(shape_) || next.is_trained() != is_trained()) return {};
  Parameter both = *this;
  both.shape_.front() += next.shape_.front();
  return both;
}

Tensor Parameter::tracked() const {
  // With a version counter of its own. A sharded optimizer's weights for later layers arrive in the
  // same buffer during forward, and autograd would take that for a change to this tensor.
  Tensor floats = (shape_.size() == 1 ? value() : compute_value().to(at::kFloat)).variable_data();
  if (!is_trained()) return floats;
  return differentiable(floats, {}, [self = *this](const Tensor& gradient) {
    self.gradient().add_(gradient);
    return std::vector<Tensor>{};
  });
}

}  // namespace attend::ops
