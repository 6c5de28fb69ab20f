#include "core/device/heap.h"

#include <c10/core/CPUAllocator.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace attend {
namespace {

// LibTorch's allocator, which also asks for huge pages whenever the heap has grown.
class HugePageAllocator : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    c10::DataPtr memory = plain_->allocate(bytes);
    if (has_passed_advised_end(static_cast<char*>(memory.get()) + bytes)) {
      char* const end = heap_end();
      if (char* const begin = advised_end_.exchange(end); end > begin) {
        madvise(begin, end - begin, MADV_HUGEPAGE);
      }
    }
    return memory;
  }
  c10::DeleterFnPtr raw_deleter() const override { return plain_->raw_deleter(); }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    plain_->copy_data(to, from, bytes);
  }

 private:
  // Only then are system calls needed. Other threads' arenas are mapped terabytes from the heap.
  bool has_passed_advised_end(const char* place) const {
    constexpr intptr_t kNearby = intptr_t{1} << 40;
    const intptr_t beyond =
        reinterpret_cast<intptr_t>(place) - reinterpret_cast<intptr_t>(advised_end_.load());
    return beyond > getpagesize() && beyond < kNearby;
  }

  // Not sbrk(0): UCX, which MPI loads, replaces that with one that also sets the end to what it
  // read, and so undoes what another thread's malloc has just added.
  static char* heap_end() {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    char* const end = reinterpret_cast<char*>(syscall(SYS_brk, 0));
    return end - reinterpret_cast<uintptr_t>(end) % getpagesize();
  }

  c10::Allocator* plain_ = c10::GetDefaultCPUAllocator();
  std::atomic<char*> advised_end_ = heap_end();
};

}  // namespace

void tune_heap() {
  const char* const setting = std::getenv("ATTEND_TUNE_HEAP");
  if (setting != nullptr && std::string_view(setting) == "0") return;
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  mallopt(M_TOP_PAD, 32 << 20);  // a huge page needs 2 MiB that nothing has touched
  static auto* const allocator = new HugePageAllocator;  // never freed: tensors may outlive main
  c10::SetCPUAllocator(allocator, /*priority=*/1);
}

}  // namespace attend
