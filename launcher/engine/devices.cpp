#include "launcher/engine/devices.h"

#include <unistd.h>

#include <cstdlib>

#include "core/device/gpu.h"
#include "core/device/precision.h"
#include "model/kernels/kernels.h"

namespace attend {
namespace {

// As far as a build without CUDA can tell.
bool gpus_are_allotted() {
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    const std::string_view list = visible;
    return !list.empty() && list != "-1" && list != "NoDevFiles";
  }
  if (std::getenv("SLURM_JOB_ID") != nullptr) return std::getenv("SLURM_GPUS_ON_NODE") != nullptr;
  return access("/dev/nvidia0", R_OK | W_OK) == 0;
}

}  // namespace

bool uses_gpus(DeviceChoice choice, std::string_view setting) {
  if (choice == DeviceChoice::kCpu) return false;
  if (gpu::count() > 0) return true;
  if (choice == DeviceChoice::kAuto && !gpus_are_allotted()) return false;
  if (!gpu::is_built_in()) {
    throw InputError("{}, but this attend was built for CPUs: run ./run build --cuda, or give {}",
                     choice == DeviceChoice::kCuda ? "CUDA was asked for" : "there are GPUs here",
                     setting);
  }
  throw InputError("CUDA finds no GPU: {}. For the CPU, give {}", gpu::why_there_is_none(),
                   setting);
}

at::Device claim_gpu(int index, const RuntimeConfig& config) {
  set_math_mode(config);
  gpu::use(index);
  if (const std::string reason = kernels::why_cuda_kernels_do_not_load(); !reason.empty()) {
    const gpu::Card card = gpu::card(index);
    throw InputError("this build cannot run on the {}, of compute capability {}.{}: {}. {}",
                     card.name, card.capability / 10, card.capability % 10, reason,
                     gpu::cure_for(card));
  }
  return {at::kCUDA, static_cast<c10::DeviceIndex>(index)};
}

at::Device claim_device(const World& world, const Config& config) {
  if (!uses_gpus(config.runtime.device, "train.device=cpu")) {
    if (config.comm.backend == Backend::kNccl) {
      throw InputError("comm.backend=nccl needs GPUs: use mpi or auto");
    }
    return at::kCPU;
  }
  // With Slurm's --gpus-per-task each rank sees a single GPU, its own, as number 0.
  return claim_gpu(world.local_rank() % gpu::count(), config.runtime);
}

}  // namespace attend
