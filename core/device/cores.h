#pragma once

#include <c10/core/Device.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace attend {

using Core = std::vector<int>;  // its hardware threads

// The physical cores that a process may use, socket by socket. 0 is this process.
std::vector<Core> cores_of(pid_t process);

// Makes this process compute with `threads`, or with one for each physical core that it may use
// up to thread_limit(), and tunes its heap.
void prepare_to_compute(std::optional<int64_t> threads);

std::string allowed_cores();              // "0-7,16-23"
std::string describe(at::Device device);  // "2 CPU thread(s)", "NVIDIA H100"

}  // namespace attend
