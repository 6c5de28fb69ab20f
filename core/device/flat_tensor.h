#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

#include "core/base/arithmetic.h"
#include "core/device/gpu.h"
#include "core/flat_layout.h"

namespace attend {

inline at::Tensor slice(const at::Tensor& flat, Range range) {
  return flat.slice(0, range.begin, range.end);
}

inline at::Tensor view_in(std::vector<float>& flat, const FlatLayout::Entry& entry) {
  return at::from_blob(&flat[entry.offset], entry.shape, at::kFloat);
}

// Sets all elements to zero. On a GPU it uses a memset, where zero_() would launch a kernel.
inline void clear(at::Tensor& flat) {
  if (flat.is_cuda()) return gpu::clear(flat.data_ptr(), flat.nbytes());
  flat.zero_();
}

}  // namespace attend
