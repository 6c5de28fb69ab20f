#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/flat_layout.h"
#include "interop/files/named_tensors.h"

namespace attend {

// The tensors of another program's file, each to be taken once.
class ForeignTensors {
 public:
  // `settings` names, for error messages, what says which tensors there should be: "config.json".
  ForeignTensors(NamedTensors tensors, std::filesystem::path file, std::string settings)
      : tensors_(std::move(tensors)), file_(std::move(file)), settings_(std::move(settings)) {}

  const std::filesystem::path& file() const { return file_; }
  void put(const std::string& name, const at::Tensor& tensor) { tensors_[name] = tensor; }

  // Both remove the tensor and return it as fp32. They throw an InputError unless it has `shape`,
  // where -1 is any size. If it is absent, take_if_there() returns an undefined tensor, and take()
  // throws.
  at::Tensor take_if_there(const std::string& name, const Shape& shape);
  at::Tensor take(const std::string& name, const Shape& shape);
  void check_all_taken() const;

 private:
  NamedTensors tensors_;
  std::filesystem::path file_;
  std::string settings_;
};

// Throws an InputError that attend cannot express the model in `file`, unless `reasons` is empty.
void refuse_model(const std::filesystem::path& file, const std::vector<std::string>& reasons);

}  // namespace attend
