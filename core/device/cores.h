#pragma once

#include <c10/core/Device.h>
#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/arithmetic.h"

struct hwloc_bitmap_s;
struct hwloc_obj;  // NOLINT(readability-identifier-naming): hwloc's name

namespace attend {

// The physical cores on which a process may run, socket by socket.
class CoreSet {
 public:
  explicit CoreSet(pid_t process = 0);  // 0 is the calling thread

  int64_t size() const { return std::ssize(cores()); }
  std::string list() const;  // their hardware threads: "0-7,16-23"

  // Confines the calling thread, and the threads that it starts later, to the cores whose indices
  // in this set are `chosen`.
  void bind_to(Range chosen) const;

 private:
  std::vector<hwloc_obj*> cores() const;

  std::shared_ptr<hwloc_bitmap_s> cpus_;
};

// Makes this process compute with `threads`, or with one for each physical core that it may use
// up to thread_limit(), and tunes its heap.
void prepare_to_compute(std::optional<int64_t> threads);

std::string describe(at::Device device);  // "2 CPU thread(s)", "NVIDIA H100"

}  // namespace attend
