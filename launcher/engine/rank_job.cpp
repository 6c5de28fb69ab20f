#include "launcher/engine/rank_job.h"

#include "core/base/resources.h"
#include "core/device/cores.h"
#include "core/device/gpu.h"
#include "launcher/engine/binding.h"
#include "launcher/engine/devices.h"

namespace attend {

RankJob set_up_job(World& world, const TrainRequest& request) {
  RunSettings settings;
  at::Device device = at::kCPU;
  world.together([&] {
    settings = settings_for(request);
    device = claim_device(world, settings.config);
  });
  world.set_timeout(settings.config.comm.timeout_seconds);
  bind_to_cores(world, settings.config.runtime.threads);
  const Hardware hardware = Hardware::of(world, settings.config.runtime, device);
  std::optional<Job> job;
  world.together([&] { job.emplace(request, std::move(settings), hardware); });
  return {std::move(*job), device};
}

int64_t default_workers(const RuntimeConfig& runtime) {
  constexpr int64_t kMostCpuWorkers = 8;  // each one holds a model, and sends all its gradients
  if (uses_gpus(runtime.device, "train.device=cpu")) return gpu::count();
  const int64_t cores = std::min(CoreSet().size(), thread_limit());
  return runtime.cpu_workers.value_or(
      std::clamp<int64_t>(cores / runtime.threads.value_or(1), 1, kMostCpuWorkers));
}

}  // namespace attend
