#pragma once

#include <filesystem>

#include "interop/files/named_tensors.h"

namespace attend {

inline constexpr const char* kSafetensorsFile = "model.safetensors";

// The length of a JSON header, that header, and the tensors' bytes. The tensors are floating-point:
// read as they are stored, and written as fp32.
NamedTensors read_safetensors(const std::filesystem::path& file);
void write_safetensors(const std::filesystem::path& file, const NamedTensors& tensors);

}  // namespace attend
