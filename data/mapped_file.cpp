#include "data/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <mutex>

#include "core/base/errors.h"

namespace attend {
namespace {

thread_local std::atomic<MappedFile::Mapping*> being_read = nullptr;
struct sigaction earlier_bus_action;

// The instruction that failed is run again after this: on zeros, or under the earlier handler.
void on_bus_error(int /*signal*/) {
  if (MappedFile::Mapping* const mapping = being_read) {
    mapping->is_lost = true;
    constexpr int kZeros = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    if (::mmap(mapping->data, mapping->size, PROT_READ, kZeros, -1, 0) != MAP_FAILED) return;
  }
  sigaction(SIGBUS, &earlier_bus_action, nullptr);
}

}  // namespace

MappedFile::MappedFile(const std::filesystem::path& file)
    : mapping_(std::make_shared<Mapping>(file)) {
  static std::once_flag once;
  std::call_once(once, [] {
    struct sigaction action = {};
    action.sa_handler = on_bus_error;
    sigaction(SIGBUS, &action, &earlier_bus_action);
  });
  const size_t size = std::filesystem::file_size(file);
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail_to_read(file, errno);
  void* address = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
  const int reason = errno;
  ::close(descriptor);
  if (address == MAP_FAILED) {
    throw Error("cannot map {} into memory: {}", file, std::strerror(reason));
  }
  mapping_->data = static_cast<std::byte*>(address);
  mapping_->size = size;
}

MappedFile::Mapping::~Mapping() {
  if (data != nullptr) ::munmap(data, size);
}

void MappedFile::start_reading() const {
  being_read.store(mapping_.get(), std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

void MappedFile::end_reading() const {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  being_read.store(nullptr, std::memory_order_relaxed);
  if (!mapping_->is_lost) return;
  throw Error(
      "{} was overwritten, cut short or lost while in use. Once it is whole again, the same "
      "command goes on from the last checkpoint",
      path());
}

}  // namespace attend
