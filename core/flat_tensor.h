#pragma once

#include <ATen/core/Tensor.h>

#include "core/arithmetic.h"

namespace attend {

inline at::Tensor slice(const at::Tensor& flat, Range range) {
  return flat.slice(0, range.begin, range.end);
}

}  // namespace attend
