#include "model/ops/parameter.h"

#include <c10/util/strides.h>

#include "model/ops/autograd.h"

namespace attend::ops {

Tensor Parameter::view(const Tensor& flat) const {
  return flat.as_strided(shape_, c10::contiguous_strides(shape_), offset_);
}

Parameter Parameter::first_rows(int64_t rows) const {
  Parameter part = *this;
  if (defined()) part.shape_.front() = rows;
  return part;
}

Tensor Parameter::tracked() const {
  if (!is_trained()) return value();
  return differentiable(value(), {}, [self = *this](const Tensor& gradient) {
    self.gradient().add_(gradient);
    return std::vector<Tensor>{};
  });
}

}  // namespace attend::ops
