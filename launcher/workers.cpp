#include "launcher/workers.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <sstream>
#include <vector>

#include "core/errors.h"
#include "core/files.h"
#include "core/log.h"

namespace attend {
namespace {

constexpr const char* kLauncherVariable = "ATTEND_LAUNCHER_PID";

// That of the MPI that we were built with: beside us if we were packed, else where it was then.
std::string find_mpirun(const fs::path& self) {
  for (const fs::path& place : {self.parent_path() / "mpirun", fs::path(ATTEND_MPIRUN)}) {
    if (fs::exists(place)) return place;
  }
  return "mpirun";
}

std::vector<std::string> mpirun_command(int64_t count) {
  const fs::path self = fs::read_symlink("/proc/self/exe");
  std::vector<std::string> command{find_mpirun(self)};
  // Workers share out the cores themselves. Raw output lets a progress line through.
  for (const char* flag : {"--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--stdin",
                           "none", "--output", ":raw", "-np"}) {
    command.emplace_back(flag);
  }
  command.push_back(std::to_string(count));
  command.push_back(self);
  std::istringstream arguments(read_file("/proc/self/cmdline"));
  std::string argument;
  std::getline(arguments, argument, '\0');
  while (std::getline(arguments, argument, '\0')) command.push_back(argument);
  return command;
}

[[noreturn]] void become_mpirun(std::vector<std::string> command, const sigset_t& blocked) {
  setsid();                          // out of reach of the terminal's Ctrl-C
  prctl(PR_SET_PDEATHSIG, SIGTERM);  // if the launcher is killed, no worker is left behind
  sigprocmask(SIG_UNBLOCK, &blocked, nullptr);
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  execvp(arguments[0], arguments.data());
  log::error("cannot start {}: {}", command[0], std::strerror(errno));
  _exit(kFailed);
}

// What a worker exits with when all ranks end together. mpirun prints a banner at any status but
// 0, so under our launcher the worker tells that the status itself, and exits with 0.
ExitStatus leave_in_order(ExitStatus status) {
  const char* launcher = std::getenv(kLauncherVariable);
  if (launcher == nullptr || status == kDone) return status;
  const auto pid = static_cast<pid_t>(std::strtol(launcher, nullptr, 10));
  return sigqueue(pid, SIGUSR2, {.sival_int = status}) == 0 ? kDone : status;
}

}  // namespace

bool is_started_as_worker() {
  // srun gives a step's tasks a SLURM_STEP_NUM_TASKS; the shell of an allocation has none, or 1.
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  return std::getenv("OMPI_COMM_WORLD_RANK") != nullptr || std::getenv("PMIX_RANK") != nullptr ||
         std::getenv("PMI_RANK") != nullptr || (tasks != nullptr && std::string_view(tasks) != "1");
}

ExitStatus run_as_rank(const std::function<ExitStatus(World&)>& work) {
  World world;
  if (!world.is_first()) log::mute_all_but_errors();
  try {
    return leave_in_order(work(world));
  } catch (const JointError& error) {
    if (world.is_first()) log::error("{}", error.what());
    return leave_in_order(error.status());
  } catch (const std::exception& error) {
    // The other ranks know nothing of this one, and would wait for it.
    log::error("{}{}", world.size() > 1 ? fmt::format("rank {}: ", world.rank()) : "",
               message_of(error));
    World::abort(exit_status_of(error));
  }
}

int launch_workers(int64_t count) {
  setenv(kLauncherVariable, std::to_string(getpid()).c_str(), /*replace=*/1);
  if (isatty(STDERR_FILENO) != 0) setenv("ATTEND_TERMINAL", "1", /*replace=*/1);
  // Inside a Slurm allocation too, the workers are for this host.
  setenv("PRTE_MCA_ras", "^slurm", /*replace=*/0);
  setenv("PRTE_MCA_plm", "^slurm", /*replace=*/0);

  sigset_t watched;
  sigemptyset(&watched);
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGCHLD}) sigaddset(&watched, signal);
  sigprocmask(SIG_BLOCK, &watched, nullptr);
  const std::vector<std::string> command = mpirun_command(count);
  const pid_t mpirun = fork();
  if (mpirun < 0) throw Error("cannot start mpirun: {}", std::strerror(errno));
  if (mpirun == 0) become_mpirun(command, watched);

  int status = 0;
  int reported = kDone;
  for (int interrupts = 0;;) {
    siginfo_t info{};
    const int signal =
        sigwaitinfo(&watched, &info);  // of pending signals, SIGUSR2 comes before SIGCHLD
    if (signal == SIGCHLD && waitpid(mpirun, &status, WNOHANG) != 0) break;
    if (signal == SIGUSR2 && info.si_code == SI_QUEUE) {
      reported = info.si_value.sival_int;
    } else if (signal == SIGINT && ++interrupts > 1) {
      kill(mpirun, SIGTERM);
    } else if (signal == SIGINT || signal == SIGTERM || signal == SIGUSR1) {
      log::info("Stopping after this step, with a checkpoint. A second Ctrl-C stops at once");
      kill(mpirun, SIGUSR1);
    }
  }
  const int code = !WIFEXITED(status)             ? -1
                   : WEXITSTATUS(status) == kDone ? reported
                                                  : WEXITSTATUS(status);
  if (code == kDone || code == kFailed || code == kBadInput || code == kStoppedEarly) return code;
  throw Error("a worker was killed or crashed. The same command goes on from the last checkpoint");
}

}  // namespace attend
