#include "tests/simulator/runtime/memory.h"

#include <sys/mman.h>

#include <cstring>
#include <map>
#include <memory>
#include <utility>

#include "core/base/arithmetic.h"
#include "tests/simulator/runtime/graphs.h"

namespace simulator {
namespace {

constexpr int64_t kContextBytes = 500'000'000;  // what a process takes of a GPU before allocating
constexpr int64_t kGranule = 2 << 20;
constexpr int kHost = -1;

struct Allocation {
  int64_t bytes;
  int device;  // or kHost, for pinned memory
};

struct Memory {
  std::map<const char*, Allocation> live;
  std::map<int, int64_t> used;        // by device
  int64_t pool_taken_in = INT64_MAX;  // the capture that allocated a whole step's pool
};

Memory& memory() {
  static auto* const state = new Memory;
  return *state;
}

// Null in ordinary host memory, and in what was freed.
const Allocation* allocation_of(const void* place, int64_t bytes = 1) {
  const auto* const start = static_cast<const char*>(place);
  auto found = memory().live.upper_bound(start);
  if (found == memory().live.begin()) return nullptr;
  --found;
  return start + bytes <= found->first + found->second.bytes ? &found->second : nullptr;
}

void* map(void* place, int64_t bytes, bool is_usable) {
  void* const mapped =
      mmap(place, bytes, is_usable ? PROT_READ | PROT_WRITE : PROT_NONE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (place != nullptr ? MAP_FIXED : 0), -1, 0);
  require(mapped != MAP_FAILED, "the host has no room for {} bytes", bytes);
  return mapped;
}

void* allocate(int64_t bytes, int device) {
  const bool is_usable = device == kHost || machine().computes;
  void* const start = map(map(nullptr, bytes + kGranule, false), bytes, is_usable);  // and a guard
  if (device != kHost && is_usable) std::memset(start, 0xff, bytes);
  memory().live[static_cast<char*>(start)] = {bytes, device};
  return start;
}

Allocation release(void* start) {
  const auto entry = memory().live.extract(static_cast<char*>(start));
  require(!entry.empty(), "memory was freed that was not allocated");
  map(start, entry.mapped().bytes, false);
  return entry.mapped();
}

int64_t free_bytes() {
  return machine().memory_bytes - kContextBytes - memory().used[current_device()];
}

void take(int device, int64_t bytes) {
  note_memory(kContextBytes + (memory().used[device] += bytes));
}

// The planted faults strike once, on rank 0, as if another process had taken the memory.
bool strikes(std::string_view fault) {
  static bool has_struck = false;
  return option("FAULT") == fault && machine().rank == 0 && !std::exchange(has_struck, true);
}

bool refuses_pool(size_t bytes) {
  constexpr size_t kOnlyAStepsPool = 1'000'000'000;
  if (!is_recording() || bytes < kOnlyAStepsPool) return false;
  memory().pool_taken_in = captures_begun();
  return strikes("no-memory-for-pool");
}

Work copy_work(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  const auto check = [=] {
    if (kind != cudaMemcpyDeviceToHost) require_on_device(to, bytes, "a copy");
    if (kind != cudaMemcpyHostToDevice) require_on_device(from, bytes, "a copy");
    if (kind == cudaMemcpyDeviceToHost) count(Count::kBytesToHost, bytes);
  };
  std::function<void()> run = computing([=] { std::memmove(to, from, bytes); });
  // Without values all results are zero: no check finds a difference, and no loss is NaN.
  if (!run && kind == cudaMemcpyDeviceToHost) run = [=] { std::memset(to, 0, bytes); };
  return {.kind = Count::kCopies, .name = "copy", .check = check, .run = run};
}

}  // namespace

void* allocate_on_device(int64_t bytes) {
  if (attend::round_up(bytes, kGranule) > free_bytes()) return nullptr;
  take(current_device(), attend::round_up(bytes, kGranule));
  return allocate(bytes, current_device());
}

void free_on_device(void* memory) {
  const Allocation freed = release(memory);
  require(freed.device != kHost, "pinned memory was freed as device memory");
  take(freed.device, -attend::round_up(freed.bytes, kGranule));
}

bool has_no_room_to_load_kernel(std::string_view fault) {
  return is_recording() && captures_begun() > memory().pool_taken_in && strikes(fault);
}

void require_on_device(const void* memory, int64_t bytes, std::string_view user) {
  const Allocation* const allocation = allocation_of(memory, bytes);
  require(bytes == 0 || (allocation != nullptr && allocation->device == current_device()),
          "{} uses {} bytes at {}, which are not in a live allocation of this GPU", user, bytes,
          memory);
}

}  // namespace simulator

using namespace simulator;

cudaError_t cudaMalloc(void** start, size_t size) {
  const Lock lock = lock_state();
  forbid_while_capturing("cudaMalloc");
  *start = refuses_pool(size) ? nullptr : allocate_on_device(size);
  return *start != nullptr ? cudaSuccess : fail_with(cudaErrorMemoryAllocation);
}

cudaError_t cudaFree(void* start) {
  Lock lock = lock_state();
  if (start == nullptr) return cudaSuccess;
  forbid_while_capturing("cudaFree");
  wait_for_device(lock);
  free_on_device(start);
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  const Lock lock = lock_state();
  *free = free_bytes();
  *total = machine().memory_bytes;
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** start, size_t size, unsigned /*flags*/) {
  const Lock lock = lock_state();
  forbid_while_capturing("cudaHostAlloc");
  *start = allocate(size, kHost);
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* start) {
  Lock lock = lock_state();
  forbid_while_capturing("cudaFreeHost");
  wait_for_device(lock);
  require(release(start).device == kHost, "device memory was freed as pinned memory");
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* ptr) {
  const Lock lock = lock_state();
  *attributes = {};
  if (const Allocation* const allocation = allocation_of(ptr)) {
    attributes->type = allocation->device == kHost ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
    attributes->device = std::max(allocation->device, 0);
  }
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* start, int value, size_t count, cudaStream_t stream) {
  const Lock lock = lock_state();
  submit(stream, {.kind = Count::kCopies,
                  .name = "memset",
                  .check = [=] { require_on_device(start, count, "a memset"); },
                  .run = computing([=] { std::memset(start, value, count); })});
  return cudaSuccess;
}

// Pinned memory is read and written when the stream gets there. Other host memory is read at once,
// and the host waits until it is written.
cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  Lock lock = lock_state();
  require(kind != cudaMemcpyDefault && kind != cudaMemcpyHostToHost, "a copy has no direction");
  const bool reads_host = kind == cudaMemcpyHostToDevice;
  const bool is_pageable =
      kind != cudaMemcpyDeviceToDevice && allocation_of(reads_host ? src : dst, count) == nullptr;
  require(!is_pageable || !is_capturing(stream), "a graph copies host memory that is not pinned");
  Work work = copy_work(dst, src, count, kind);
  if (is_pageable && reads_host && work.run) {
    const auto staged = std::make_shared<std::string>(static_cast<const char*>(src), count);
    work.run = computing([=] { staged->copy(static_cast<char*>(dst), count); });
  }
  submit(stream, std::move(work));
  if (is_pageable && !reads_host) wait_for_stream(lock, stream);
  return cudaSuccess;
}
