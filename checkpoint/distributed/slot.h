#pragma once

#include <ATen/core/Tensor.h>

#include <string>

#include "core/device/flat_tensor.h"

namespace attend {

// What one rank holds of the weights, or of one kind of optimizer state.
struct Slot {
  std::string name;
  at::Tensor values;  // flat and fp32, on any device
  Range range;        // of the flat layout: all, all that is trained, or this rank's share of that

  at::Tensor part(Range share) const {
    return slice(values, overlap(share, range).relative_to(range.begin));
  }
};

}  // namespace attend
