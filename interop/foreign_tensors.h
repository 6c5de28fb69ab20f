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
  // `settings` is what says which tensors there should be, for messages.
  ForeignTensors(NamedTensors tensors, std::filesystem::path file, std::string settings)
      : tensors_(std::move(tensors)), file_(std::move(file)), settings_(std::move(settings)) {}

  const std::filesystem::path& file() const { return file_; }
  void put(const std::string& name, const at::Tensor& tensor) { tensors_[name] = tensor; }

  // As fp32. Undefined if there is none. A size of -1 in `shape` is any.
  at::Tensor take_if_there(const std::string& name, const Shape& shape);
  at::Tensor take(const std::string& name, const Shape& shape);
  void check_all_taken() const;

 private:
  NamedTensors tensors_;
  std::filesystem::path file_;
  std::string settings_;
};

// Throws an InputError with all the reasons, if there are any.
void refuse_model(const std::filesystem::path& file, const std::vector<std::string>& reasons);

}  // namespace attend
