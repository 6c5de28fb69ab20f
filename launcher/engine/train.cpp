#include <optional>

#include "core/device/gpu.h"
#include "launcher/engine/binding.h"
#include "launcher/engine/commands.h"
#include "launcher/engine/devices.h"
#include "launcher/engine/rank.h"
#include "launcher/engine/signals.h"
#include "launcher/engine/workers.h"
#include "train/trainer.h"

namespace attend {
namespace {

ExitStatus work(World& world, const TrainArguments& arguments,
                const std::atomic<bool>& stop_requested) {
  std::optional<Job> job;
  at::Device device = at::kCPU;
  world.together([&] {
    check_workers_option(world, arguments.workers);
    if (arguments.max_restarts > 0 && std::getenv(kLauncherVariable) == nullptr) {
      throw InputError(
          "--max-restarts is for attend's own launcher: leave out mpirun or srun, or let the job "
          "script requeue");
    }
    job.emplace(arguments.request);
    device = claim_device(world, job->config);
  });
  world.set_timeout(job->config.comm.timeout_seconds);
  bind_to_cores(world, job->config.runtime.threads);
  return run_job(world, *job, device, stop_requested);
}

ExitStatus run_worker(const TrainArguments& arguments) {
  const std::atomic<bool>& stop_requested = catch_stop_signals();
  return run_as_rank([&](World& world) { return work(world, arguments, stop_requested); });
}

}  // namespace

int run(const TrainArguments& arguments) {
  if (is_started_as_worker()) return run_worker(arguments);
  const Job job(arguments.request);  // a mistake is reported before any worker starts
  const bool on_gpus = uses_gpus(job.config.runtime.device, "train.device=cpu");
  const int64_t workers = arguments.workers.value_or(on_gpus ? gpu::count() : 1);
  if (workers == 1 && arguments.max_restarts == 0) return run_worker(arguments);
  return launch_workers(
      workers, {.can_stop = true, .run = &job.run, .max_restarts = arguments.max_restarts});
}

}  // namespace attend
