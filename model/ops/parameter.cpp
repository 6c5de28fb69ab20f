#include "model/ops/parameter.h"

#include <c10/util/strides.h>

#include "model/ops/autograd.h"

namespace attend::ops {

Tensor Parameter::view(const Tensor& flat) const {
  return flat.as_strided(shape_, c10::contiguous_strides(shape_), offset_);
}

Tensor Parameter::tracked() const {
  return differentiable(value(), {}, [self = *this](const Tensor& gradient) {
    self.gradient().add_(gradient);
    return std::vector<Tensor>{};
  });
}

}  // namespace attend::ops
