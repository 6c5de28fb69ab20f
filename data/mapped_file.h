#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>

namespace attend {

// A whole file, mapped read-only, so that the processes of a node share one copy of it. Copies
// share the mapping.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& file);

  std::span<const std::byte> bytes() const { return {data_.get(), size_}; }

 private:
  std::shared_ptr<const std::byte> data_;
  size_t size_ = 0;
};

}  // namespace attend
