#pragma once

#include <filesystem>

#include "core/json_file.h"
#include "interop/named_tensors.h"

namespace attend {

inline constexpr const char* kSafetensorsFile = "model.safetensors";

// The length of a JSON header, that header, and the tensors' bytes.
struct Safetensors {
  NamedTensors tensors;            // floating-point; read as they are stored, and written as fp32
  Json metadata = Json::object();  // of strings

  static Safetensors read(const std::filesystem::path& file);
  void write(const std::filesystem::path& file) const;
};

}  // namespace attend
