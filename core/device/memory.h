#pragma once

#include <c10/core/Device.h>

#include <cstdint>
#include <functional>

namespace attend {

// Runs `work`, and tells whether it got through without an allocation failing.
bool runs_without_oom(const std::function<void()>& work);

// Gives a GPU back what LibTorch has cached, and starts the count of peak memory anew.
void empty_cache_and_reset_peak(at::Device device);
// On a GPU, the most that LibTorch has reserved. On a CPU, the process's peak resident memory.
int64_t peak_memory_bytes(at::Device device);

// The memory that this host has available now, capped by the limits of its container and of Slurm.
int64_t host_memory_bytes();
// The most that one of a host's ranks could hold on `device`, if nothing else ran.
int64_t memory_capacity_bytes(at::Device device, int64_t ranks_on_host);

}  // namespace attend
