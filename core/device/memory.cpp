#include "core/device/memory.h"

#include <c10/util/Exception.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "core/base/resources.h"
#include "core/device/gpu.h"

namespace attend {

bool runs_without_oom(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  } catch (const c10::OutOfMemoryError&) {
    return false;
  } catch (const c10::AcceleratorError& error) {
    if (error.get_error_code() != gpu::kOutOfMemory) throw;
    return false;
  } catch (const c10::Error& error) {  // the CPU's allocator and cuBLAS have no type for it
    const auto says = [&](const char* words) { return std::strstr(error.what(), words); };
    if (!says("can't allocate memory") && !says("CUBLAS_STATUS_ALLOC_FAILED")) throw;
    return false;
  }
}

void empty_cache_and_reset_peak(at::Device device) {
  if (device.is_cuda()) gpu::forget_peak_memory(device.index());
}

int64_t peak_memory_bytes(at::Device device) {
  if (device.is_cuda()) return gpu::peak_memory_bytes(device.index());
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

int64_t host_memory_bytes() {
  int64_t bytes = INT64_MAX;
  std::ifstream memory("/proc/meminfo");
  for (std::string word; memory >> word;) {
    if (int64_t kilobytes = 0; word == "MemAvailable:" && memory >> kilobytes) {
      bytes = kilobytes << 10;
    }
  }
  return std::min(bytes, memory_limit_bytes());
}

int64_t memory_capacity_bytes(at::Device device, int64_t ranks_on_host) {
  if (device.is_cuda()) return gpu::card(device.index()).memory_bytes;
  struct sysinfo host = {};
  sysinfo(&host);
  rlimit addresses{};
  getrlimit(RLIMIT_AS, &addresses);
  const auto bytes = static_cast<int64_t>((host.totalram + host.totalswap) * host.mem_unit);
  return static_cast<int64_t>(
      std::min<rlim_t>(std::min(bytes, memory_limit_bytes()) / ranks_on_host, addresses.rlim_cur));
}

}  // namespace attend
