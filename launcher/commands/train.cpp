#include <optional>

#include "core/device/gpu.h"
#include "launcher/binding.h"
#include "launcher/commands/commands.h"
#include "launcher/devices.h"
#include "launcher/rank.h"
#include "launcher/signals.h"
#include "launcher/workers.h"
#include "train/trainer.h"

namespace attend {
namespace {

struct TrainArguments {
  TrainRequest request;
  std::optional<int64_t> workers;
  int64_t max_restarts = 0;
};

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
  bind_to_cores(world, job->config.train.threads);
  return run_job(world, *job, device, stop_requested);
}

ExitStatus run_worker(const TrainArguments& arguments) {
  const std::atomic<bool>& stop_requested = catch_stop_signals();
  return run_as_rank([&](World& world) { return work(world, arguments, stop_requested); });
}

int run(const TrainArguments& arguments) {
  if (is_started_as_worker()) return run_worker(arguments);
  const Job job(arguments.request);  // a mistake is reported before any worker starts
  const bool on_gpus = uses_gpus(job.config.train.device, "train.device=cpu");
  const int64_t workers = arguments.workers.value_or(on_gpus ? gpu::count() : 1);
  if (workers == 1 && arguments.max_restarts == 0) return run_worker(arguments);
  return launch_workers(
      workers, {.can_stop = true, .run = &job.run, .max_restarts = arguments.max_restarts});
}

}  // namespace

Action define_train(CLI::App& command) {
  command.description("Trains a model. The same command again resumes.");
  command.footer("Example:\n  attend train tiny --data data --out run --workers 2 train.epochs=12");
  const auto arguments = std::make_shared<TrainArguments>();
  TrainRequest& request = arguments->request;
  command
      .add_option("config", request.config,
                  "A YAML file, or a shipped config such as tiny, base or big")
      ->required();
  command.add_option("settings", request.overrides, "key=value, over what the config says");
  command.add_option("--data", request.data, "A folder from attend prepare")
      ->required()
      ->option_text("DATA");
  command.add_option("--out", request.out, "The run's folder")->required()->option_text("RUN");
  command
      .add_option("--workers", arguments->workers,
                  "Ranks to start on this host; by default one a GPU, or one")
      ->check(between(1, 4096))
      ->option_text("N");
  command.add_option("--init", request.init, "A model that gives a new run its shape and weights")
      ->option_text("MODEL");
  command
      .add_option("--max-restarts", arguments->max_restarts,
                  "After a failure, go on from the last checkpoint so many times")
      ->check(between(0, 1e6))
      ->capture_default_str();

  return [arguments] { return run(*arguments); };
}

}  // namespace attend
