#pragma once

#include <filesystem>

#include "interop/named_tensors.h"

namespace attend {

// The floating-point tensors that torch.save wrote as a state dict, as a zip file or in the format
// of PyTorch before 1.6, which most OPUS-MT models have.
NamedTensors read_torch_file(const std::filesystem::path& file);

}  // namespace attend
