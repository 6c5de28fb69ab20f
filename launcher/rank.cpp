#include "launcher/rank.h"

#include <csignal>
#include <cstdlib>

#include "core/base/log.h"

namespace attend {
namespace {

int64_t number_in_environment(const char* name, int64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoll(text, nullptr, 10) : otherwise;
}

// srun tells a step's tasks how many they are. The shell of an allocation is told nothing, or 1.
int64_t srun_tasks() {
  return std::getenv("OMPI_COMM_WORLD_RANK") != nullptr
             ? 1
             : number_in_environment("SLURM_STEP_NUM_TASKS", 1);
}

// False if there is none.
bool signal_launcher(int signal, int value = 0) {
  const auto launcher = static_cast<pid_t>(number_in_environment(kLauncherVariable, 0));
  return launcher > 0 && sigqueue(launcher, signal, {.sival_int = value}) == 0;
}

// What a worker exits with when all ranks end together. mpirun prints a banner at any status but
// 0, so under our launcher the worker tells that the status itself, and exits with 0.
ExitStatus leave_in_order(ExitStatus status) {
  return signal_launcher(SIGUSR2, status) ? kDone : status;
}

ExitStatus refuse_separate_worlds() {
  if (number_in_environment("SLURM_PROCID", 0) == 0) {
    log::error(
        "srun started {} tasks, but MPI makes each a job of its own, so they would all train alone "
        "in one folder. "
        "Use srun --mpi=pmix (srun --mpi=list shows whether Slurm has it), or mpirun",
        srun_tasks());
  }
  return kBadInput;
}

}  // namespace

bool is_started_as_worker() {
  return is_started_by_mpi() || srun_tasks() > 1;
}

ExitStatus run_as_rank(const std::function<ExitStatus(World&)>& work) {
  if (srun_tasks() > 1 && !is_started_by_mpi()) return refuse_separate_worlds();
  World world;
  if (srun_tasks() > 1 && world.size() == 1) return refuse_separate_worlds();
  if (world.is_first()) signal_launcher(SIGRTMIN);
  // The second rank is heard in an emergency, which may be the death of the first.
  if (!world.is_first()) {
    log::mute_below(world.rank() == 1 ? log::Level::kUrgent : log::Level::kError);
  }
  try {
    return leave_in_order(work(world));
  } catch (const JointError& error) {
    if (world.is_first()) log::error("{}", error.what());
    return leave_in_order(error.status());
  } catch (const std::exception& error) {
    world.fail_alone(error);
  }
}

}  // namespace attend
