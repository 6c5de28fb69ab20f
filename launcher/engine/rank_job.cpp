#include "launcher/engine/rank_job.h"

#include "core/base/resources.h"
#include "core/device/cores.h"
#include "core/device/gpu.h"
#include "launcher/engine/binding.h"
#include "launcher/engine/devices.h"

namespace attend {

RankHardware take_hardware(World& world, const TrainRequest& request) {
  Config config;
  at::Device device = at::kCPU;
  world.together([&] {
    config = settings_for(request).config;
    device = claim_device(world, config);
  });
  world.set_timeout(config.comm.timeout_seconds);
  bind_to_cores(world, config.runtime.threads);
  return {device, Hardware::of(world, config.runtime, device)};
}

Job job_on(World& world, const TrainRequest& request, const RankHardware& hardware) {
  std::optional<Job> job;
  world.together([&] { job.emplace(request, settings_for(request), hardware.of_all); });
  return std::move(*job);
}

int64_t default_workers(const RuntimeConfig& runtime) {
  constexpr int64_t kMostCpuWorkers = 8;  // each one holds a model, and sends all its gradients
  if (uses_gpus(runtime.device, "train.device=cpu")) return gpu::count();
  const int64_t cores = std::min(CoreSet().size(), thread_limit());
  return runtime.cpu_workers.value_or(
      std::clamp<int64_t>(cores / runtime.threads.value_or(1), 1, kMostCpuWorkers));
}

}  // namespace attend
