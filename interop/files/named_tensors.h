#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <string>

namespace attend {

using NamedTensors = std::map<std::string, at::Tensor>;  // on the host

}  // namespace attend
