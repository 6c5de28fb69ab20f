#pragma once

#include <filesystem>

#include "interop/files/named_tensors.h"

namespace attend {

inline constexpr const char* kSafetensorsFile = "model.safetensors";

// A safetensors file holds the length of a JSON header, that header, and the tensors' bytes. Only
// floating-point tensors are supported. They are read in their stored type, and written as fp32.
NamedTensors read_safetensors(const std::filesystem::path& file);
void write_safetensors(const std::filesystem::path& file, const NamedTensors& tensors);

}  // namespace attend
