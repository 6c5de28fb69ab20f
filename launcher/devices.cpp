#include "launcher/devices.h"

#include <unistd.h>

#include <cstdlib>

#include "core/gpu.h"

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
  throw InputError(
      "CUDA finds no GPU: check that nvidia-smi shows one and a driver of 580 or later, or give {}",
      setting);
}

at::Device claim_device(const World& world, const Config& config) {
  if (!uses_gpus(config.train.device, "train.device=cpu")) {
    if (config.comm.backend == Backend::kNccl) {
      throw InputError("comm.backend=nccl needs GPUs: use mpi or auto");
    }
    return at::kCPU;
  }
  // With Slurm's --gpus-per-task each rank sees a single GPU, its own, as number 0.
  const int index = world.local_rank() % gpu::count();
  gpu::use(index);
  return {at::kCUDA, static_cast<c10::DeviceIndex>(index)};
}

}  // namespace attend
