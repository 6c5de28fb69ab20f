#include "data/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/base/errors.h"

namespace attend {

MappedFile::MappedFile(const std::filesystem::path& file)
    : size_(std::filesystem::file_size(file)) {
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw InputError("cannot read {}: {}", file, std::strerror(errno));
  void* address = ::mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor, 0);
  const int reason = errno;
  ::close(descriptor);
  if (address == MAP_FAILED) {
    throw Error("cannot map {} into memory: {}", file, std::strerror(reason));
  }
  data_.reset(static_cast<std::byte*>(address),
              [size = size_](std::byte* data) { ::munmap(data, size); });
}

}  // namespace attend
