#pragma once

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

#include <string>
#include <string_view>

#include "core/config.h"
#include "train/self_check.h"

// What the settings that say "auto" come to on a device.
namespace attend {

at::ScalarType choose_precision(Precision choice, at::Device device);

// All that the settings allow, not yet checked.
FastPaths choose_fast_paths(const TrainConfig& config, at::Device device);

// Those of them that pass the self-check, which runs on GPUs. `world` is null outside a job.
FastPaths checked_fast_paths(World* world, const Config& config, int64_t vocabulary_size,
                             at::Device device);

int64_t choose_micro_batch_tokens(const Config& config, at::Device device);

std::string describe(at::Device device);  // "2 CPU thread(s)", "NVIDIA H100"
std::string_view name_of(at::ScalarType precision);
int64_t peak_memory_bytes(at::Device device);

}  // namespace attend
