#pragma once

#include <c10/core/Device.h>

#include "comm/world.h"
#include "core/config/config.h"

namespace attend {

// Whether to compute on GPUs. Throws an InputError where the choice cannot be met, and where a CPU
// build would leave the GPUs that it was allotted idle. `setting` is the option that the message
// offers for choosing the CPU, such as "--device cpu".
bool uses_gpus(DeviceChoice choice, std::string_view setting);

// This rank's device, made current: on GPUs, one for each rank of a host.
at::Device claim_device(const World& world, const Config& config);

// Makes GPU `index` this thread's current one, and sets the process's math mode. Throws an
// InputError if this build has no code for that GPU.
at::Device claim_gpu(int index, const RuntimeConfig& config);

}  // namespace attend
