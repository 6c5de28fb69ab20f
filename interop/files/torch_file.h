#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "interop/files/named_tensors.h"
#include "interop/files/pickle.h"

namespace attend {

// What torch.save wrote, as a zip file or in the format of PyTorch before 1.6, which most OPUS-MT
// models have.
class TorchFile {
 public:
  explicit TorchFile(const std::filesystem::path& file);
  TorchFile(const TorchFile&) = delete;
  TorchFile& operator=(const TorchFile&) = delete;

  const Pickled& root() const { return *root_; }
  // Returns the tensors of `dict`, a state dict somewhere under root(). They must be
  // floating-point.
  NamedTensors tensors_of(const Pickled& dict) const;

 private:
  void open_zipped();
  void open_unzipped();

  std::filesystem::path file_;
  std::string pickles_;
  std::optional<Unpickler> reader_;
  const Pickled* root_ = nullptr;
  std::function<std::string(const std::string& key)> bytes_of_storage_;
};

}  // namespace attend
