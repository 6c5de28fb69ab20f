#include "launcher/engine/training_ranks.h"

#include <fmt/ranges.h>

#include "core/base/log.h"
#include "interop/bergamot/bergamot.h"
#include "interop/export.h"
#include "launcher/engine/rank.h"
#include "launcher/engine/signals.h"
#include "launcher/engine/workers.h"
#include "train/trainer.h"

namespace attend {

static ExitStatus work_as_training_rank(const TrainingCommand& command) {
  const TrainArguments& arguments = command.arguments;
  const std::atomic<bool>& stop_requested = catch_stop_signals();
  return run_as_rank([&](World& world) {
    world.together([&] {
      check_workers_option(world, arguments.workers);
      if (arguments.max_restarts > 0 && std::getenv(kLauncherVariable) == nullptr) {
        throw InputError(
            "--max-restarts is for attend's own launcher: leave out mpirun or srun, or let the job "
            "script requeue");
      }
    });
    return command.work(world, take_hardware(world, arguments.request), stop_requested);
  });
}

int run_on_training_ranks(const TrainingCommand& command) {
  if (is_started_as_worker()) return work_as_training_rank(command);
  const TrainArguments& arguments = command.arguments;
  const Config config = command.check();
  const int64_t workers = arguments.workers.value_or(default_workers(config.runtime));
  if (workers == 1 && arguments.max_restarts == 0) return work_as_training_rank(command);
  const RunFolder run(arguments.request.out);
  return launch_workers(workers,
                        {.can_stop = true, .run = &run, .max_restarts = arguments.max_restarts});
}

// Every config has the default of train.deploy, so that binds only the recipe auto, and there it
// gives way to the user's own settings.
void check_deploys(const Job& job) {
  const Deploy program = job.config.runtime.deploy;
  std::vector<std::string> reasons = settings_beyond(program, job.config.model);
  if (program == Deploy::kBergamot)
    std::ranges::move(vocabularies_beyond_bergamot(job.data.vocabularies()),
                      std::back_inserter(reasons));
  if (reasons.empty()) return;
  if (program != Deploy::kCtranslate2) {
    throw InputError(
        "the program of train.deploy cannot run this model: {}. Change that, or give "
        "train.deploy=none",
        fmt::join(reasons, "; "));
  }
  if (job.auto_choice) log::warn("CTranslate2 cannot run this model: {}", fmt::join(reasons, "; "));
}

ExitStatus train(World& world, const TrainRequest& request, const RankHardware& hardware,
                 const std::atomic<bool>& stop_requested) {
  Job job = job_on(world, request, hardware);
  world.together([&] { check_deploys(job); });
  return run_job(world, job, hardware.device, stop_requested);
}

}  // namespace attend
