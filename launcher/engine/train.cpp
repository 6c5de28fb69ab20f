#include <fmt/ranges.h>

#include "core/base/log.h"
#include "interop/export.h"
#include "launcher/engine/commands.h"
#include "launcher/engine/rank.h"
#include "launcher/engine/rank_job.h"
#include "launcher/engine/signals.h"
#include "launcher/engine/workers.h"
#include "train/trainer.h"

namespace attend {
namespace {

// Every config has the default of train.deploy, so that binds only the recipe auto, and there it
// gives way to the user's own settings.
void check_deploys(const Job& job) {
  const Deploy program = job.config.runtime.deploy;
  const std::vector<std::string> reasons = settings_beyond(program, job.config.model);
  if (reasons.empty()) return;
  if (program != Deploy::kCtranslate2) {
    throw InputError(
        "the program of train.deploy cannot run this model: {}. Change that, or give "
        "train.deploy=none",
        fmt::join(reasons, "; "));
  }
  if (job.auto_choice) log::warn("CTranslate2 cannot run this model: {}", fmt::join(reasons, "; "));
}

ExitStatus work(World& world, const TrainArguments& arguments,
                const std::atomic<bool>& stop_requested) {
  world.together([&] {
    check_workers_option(world, arguments.workers);
    if (arguments.max_restarts > 0 && std::getenv(kLauncherVariable) == nullptr) {
      throw InputError(
          "--max-restarts is for attend's own launcher: leave out mpirun or srun, or let the job "
          "script requeue");
    }
  });
  RankJob own = set_up_job(world, arguments.request);
  world.together([&] { check_deploys(own.job); });
  return run_job(world, own.job, own.device, stop_requested);
}

ExitStatus run_worker(const TrainArguments& arguments) {
  const std::atomic<bool>& stop_requested = catch_stop_signals();
  return run_as_rank([&](World& world) { return work(world, arguments, stop_requested); });
}

}  // namespace

int run(const TrainArguments& arguments) {
  if (is_started_as_worker()) return run_worker(arguments);
  const Job job(arguments.request);  // a mistake is reported before any worker starts
  const int64_t workers = arguments.workers.value_or(default_workers(job.config.runtime));
  if (workers == 1 && arguments.max_restarts == 0) return run_worker(arguments);
  return launch_workers(
      workers, {.can_stop = true, .run = &job.run, .max_restarts = arguments.max_restarts});
}

}  // namespace attend
