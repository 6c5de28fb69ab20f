#pragma once

#include <ATen/core/Tensor.h>

#include "core/base/arithmetic.h"
#include "core/device/gpu.h"

namespace attend {

inline at::Tensor slice(const at::Tensor& flat, Range range) {
  return flat.slice(0, range.begin, range.end);
}

// On a GPU by a memset, where zero_() would launch a kernel.
inline void clear(at::Tensor& flat) {
  if (flat.is_cuda()) return gpu::clear(flat.data_ptr(), flat.nbytes());
  flat.zero_();
}

}  // namespace attend
