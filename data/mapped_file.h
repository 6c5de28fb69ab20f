#pragma once

#include <atomic>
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

  const std::filesystem::path& path() const { return mapping_->path; }
  std::span<const std::byte> bytes() const { return {mapping_->data, mapping_->size}; }

  // Returns reader(), which must not throw. Should the file be cut short or its server lose it,
  // `reader` finds zeros where it would have met a SIGBUS, and then this throws an Error.
  template <class Reader>
  auto read(Reader reader) const {
    start_reading();
    auto result = reader();
    end_reading();
    return result;
  }

  struct Mapping {
    std::filesystem::path path;
    std::byte* data = nullptr;
    size_t size = 0;
    std::atomic<bool> is_lost = false;

    ~Mapping();
  };

 private:
  void start_reading() const;
  void end_reading() const;

  std::shared_ptr<Mapping> mapping_;
};

}  // namespace attend
