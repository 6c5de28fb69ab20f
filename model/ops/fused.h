#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include "core/base/timing.h"
#include "model/kernels/kernels.h"
#include "model/ops/autograd.h"
#include "model/ops/deferred_sums.h"

// What the ops share in handing tensors to raw kernels.
namespace attend::ops {

using kernels::Kernels;

// Charges the time of a scope to `op`, for attend bench. A backward function that is recorded
// inside the scope is charged to the same name.
inline timing::Scope timed(std::string_view op) {
  return {timing::ops(), op};
}

// Returns `x`, or a copy of it, in a type that the kernels read. Each row is contiguous, but there
// may be gaps between rows. An undefined tensor is returned as it is.
inline Tensor readable_rows(const Kernels& kernels, const Tensor& x) {
  if (!x.defined()) return x;
  const Tensor rows = kernels.reads_16_bits ? x : x.to(at::kFloat);
  return rows.stride(-1) == 1 && rows.stride(0) % rows.size(-1) == 0 ? rows : rows.contiguous();
}

// Like readable_rows(), but the whole result is contiguous.
inline Tensor readable(const Kernels& kernels, const Tensor& x) {
  return x.defined() ? readable_rows(kernels, x).contiguous() : x;
}

inline kernels::Dtype dtype_of(at::ScalarType type) {
  if (type == at::kHalf) return kernels::Dtype::kFloat16;
  return type == at::kBFloat16 ? kernels::Dtype::kBFloat16 : kernels::Dtype::kFloat32;
}

inline kernels::Matrix shape_of(const Tensor& x) {
  return {x.size(0), x.size(1), dtype_of(x.scalar_type())};
}

inline void* data_or_null(const Tensor& x) {
  return x.defined() ? x.data_ptr() : nullptr;
}

inline Tensor empty_as(const Tensor& x) {
  return at::empty(x.sizes(), x.options());
}

// An uninitialized fp32 tensor on the device of `beside`.
inline Tensor empty_floats(at::IntArrayRef shape, const Tensor& beside) {
  return at::empty(shape, beside.options().dtype(at::kFloat));
}

}  // namespace attend::ops
