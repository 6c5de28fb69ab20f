#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "interop/files/named_tensors.h"

namespace attend {

// A zip file of numpy's arrays, as Marian stores a model.
struct Npz {
  NamedTensors tensors;                      // fp32 or fp16
  std::map<std::string, std::string> texts;  // arrays of bytes, less a last NUL

  static Npz read(const std::filesystem::path& file);
  void write(const std::filesystem::path& file) const;  // in fp32
};

}  // namespace attend
