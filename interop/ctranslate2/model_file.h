#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "interop/files/named_tensors.h"

namespace attend::ctranslate2 {

// CTranslate2's model.bin, in version 6 of its format. It holds tensors by name, and its settings
// are tensors too, without a dimension.
class ModelFile {
 public:
  explicit ModelFile(bool is_int8) : is_int8_(is_int8) {}

  void add(const std::string& name, const at::Tensor& tensor);
  void add_setting(const std::string& name, int32_t value, at::ScalarType type);
  // In 8 bits, each row has a scale of its own, and those become NAME_scale.
  void add_matrix(const std::string& name, const at::Tensor& matrix);
  // A further name for a matrix, which is stored only once.
  void add_alias(const std::string& name, const std::string& of_matrix);

  void write(const std::filesystem::path& file) const;

 private:
  bool is_int8_;
  NamedTensors tensors_;
  std::map<std::string, std::string> aliases_;
};

}  // namespace attend::ctranslate2
