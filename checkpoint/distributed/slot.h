#pragma once

#include <ATen/core/Tensor.h>

#include <string>

namespace attend {

// A slot's name, and its whole flat fp32 buffer on any device.
struct Slot {
  std::string name;
  at::Tensor values;
};

}  // namespace attend
