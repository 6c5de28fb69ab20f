#include "launcher/engine/rank.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>
#include <vector>

#include "core/base/log.h"

namespace attend {
namespace {

int64_t number_in_environment(const char* name, int64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoll(text, nullptr, 10) : otherwise;
}

// Open MPI's or MPICH's. Its ranks inherit the variables of whatever Slurm step it runs in.
bool is_started_by_mpirun() {
  return std::getenv("OMPI_COMM_WORLD_RANK") != nullptr ||
         std::getenv("MPI_LOCALRANKID") != nullptr;
}

// srun tells a step's tasks how many they are. The shell of an allocation is told nothing, or 1.
int64_t srun_tasks() {
  return is_started_by_mpirun() ? 1 : number_in_environment("SLURM_STEP_NUM_TASKS", 1);
}

// As in `srun --pty bash`. An interactive shell gives each command a process group of its own,
// whereas a task's group leads the terminal's session, if it has a terminal at all.
bool is_typed_into_a_shell() {
  const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
  if (terminal < 0) return false;
  close(terminal);
  return getpgrp() != getsid(0);
}

// A step's only task, and a command of its interactive shell, have no other ranks to meet. They run
// as they would outside Slurm, with a worker for each GPU, and so MPI must not see the step's rank.
void leave_step_without_peers() {
  if (std::getenv("SLURM_STEP_NUM_TASKS") == nullptr || is_started_by_mpirun()) return;
  if (srun_tasks() > 1 && !is_typed_into_a_shell()) return;
  std::vector<std::string> names{"SLURM_STEP_NUM_TASKS", "SLURM_NPROCS"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const bool is_setting = text.starts_with("PMIX_MCA_") || text.starts_with("PMIX_PREFIX=");
    if (text.starts_with("PMI_") || (text.starts_with("PMIX_") && !is_setting)) {
      names.emplace_back(text.substr(0, text.find('=')));
    }
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

// Returns false if this process was not started by attend's launcher.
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
        "srun started {} tasks, but MPI makes each a job of its own.\n  Use srun --mpi=pmix. Where "
        "srun --mpi=list lacks it, use slurm/train.sbatch or mpirun",
        srun_tasks());
  }
  return kBadInput;
}

}  // namespace

bool is_started_as_worker() {
  leave_step_without_peers();
  return is_started_by_mpi() || srun_tasks() > 1;
}

ExitStatus run_as_rank(const std::function<ExitStatus(World&)>& work) {
  leave_step_without_peers();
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
