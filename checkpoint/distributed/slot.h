#pragma once

#include <ATen/core/Tensor.h>

#include <string>

#include "core/device/flat_tensor.h"

namespace attend {

// What one rank holds of the weights, or of one kind of optimizer state.
struct Slot {
  std::string name;
  at::Tensor values;  // flat and fp32, on any device
  // The range of the flat layout that `values` holds: the whole layout, all trained tensors, or
  // this rank's share of the trained tensors.
  Range range;

  // Returns a view of the values that lie in `share`, a range of the flat layout.
  at::Tensor part(Range share) const {
    return slice(values, overlap(share, range).relative_to(range.begin));
  }
};

}  // namespace attend
