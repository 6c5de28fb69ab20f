#include "launcher/engine/workers.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <optional>
#include <span>
#include <vector>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/lease.h"
#include "core/base/log.h"
#include "core/base/progress.h"
#include "launcher/engine/rank.h"
#include "launcher/engine/signals.h"
#include "launcher/installation.h"
#include "launcher/processes.h"

namespace attend {
namespace {

std::vector<std::string> mpirun_command(int64_t count) {
  // Workers share out the cores themselves. Raw output lets a progress line through.
  std::vector<std::string> command{find_mpirun(), "--allow-run-as-root", "--oversubscribe"};
  command.insert(command.end(), {"--bind-to", "none", "--stdin", "none", "--output", ":raw"});
  command.insert(command.end(), {"-np", std::to_string(count), own_program().string()});
  const std::vector<std::string> own = own_command_line();
  for (const std::string& argument : std::span(own).subspan(1)) {
    if (argument == ":") {
      throw InputError("mpirun would take what follows ':' for a program: write ./:");
    }
    command.push_back(argument);
  }
  return command;
}

// At SIGTERM, SIGINT, SIGHUP or a few SIGPIPEs, mpirun kills its ranks before they can save. Slurm,
// systemd and pkill signal every process, so it is made deaf to all but one, which only we send.
constexpr int kEndMpirun = SIGHUP;

struct Ending {
  std::optional<int> status;  // none if a worker was killed or crashed
  bool stop_was_asked = false;
};

// `watched` are blocked, and so wait to be taken here.
Ending run_mpirun(const std::vector<std::string>& command, sigset_t watched, bool workers_save) {
  const pid_t mpirun = start_child(command, {.at_our_death = kEndMpirun,
                                             .blocked = {SIGTERM, SIGINT, SIGPIPE},
                                             .prepare = setsid});  // out of the terminal's reach

  Ending ending;
  int status = 0;
  int reported = kDone;
  bool workers_listen = false;   // until then, a signal would kill them
  sigdelset(&watched, SIGTSTP);  // it stays pending until there are workers to suspend
  for (int interrupts = 0;;) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&watched, &info);  // a pending SIGUSR2 comes before SIGCHLD
    if (signal == SIGCHLD && waitpid(mpirun, &status, WNOHANG) != 0) break;
    const bool asks_to_stop = is_stop_signal(signal);
    if (signal == SIGUSR2 && info.si_code == SI_QUEUE) {
      reported = info.si_value.sival_int;
    } else if (signal == SIGRTMIN) {
      workers_listen = true;
      sigaddset(&watched, SIGTSTP);
      if (ending.stop_was_asked) kill(mpirun, SIGUSR1);
    } else if (signal == SIGTSTP) {
      suspend_with(descendants_of(mpirun), SIGSTOP);
    } else if (asks_to_stop && (!workers_save || (signal == SIGINT && ++interrupts > 1))) {
      kill(mpirun, kEndMpirun);
    } else if (asks_to_stop) {
      log::info("Stopping, and saving what is done. A second Ctrl-C stops at once");
      ending.stop_was_asked = true;
      if (workers_listen) kill(mpirun, SIGUSR1);
    }
  }
  const int code = !WIFEXITED(status)             ? -1
                   : WEXITSTATUS(status) == kDone ? reported
                                                  : WEXITSTATUS(status);
  if (code == kDone || code == kFailed || code == kBadInput || code == kInterrupted) {
    ending.status = code;
  }
  // The signal has reached workers that were still starting, and so had nothing to lose.
  if (ending.stop_was_asked && !workers_listen) ending.status = kInterrupted;
  return ending;
}

// Workers that are killed leave the status at "running". The lease keeps us off another job's.
void note_crash(const RunFolder& run, std::string_view reason) {
  try {
    if (!run.exists() || run.read_status()["state"] != "running") return;
    const Lease lease(run.path());
    run.note_failure(run.read_status()["step"], reason);
  } catch (const Error& error) {
    log::warn("{}", error.what());
  }
}

}  // namespace

void check_workers_option(const World& world, std::optional<int64_t> workers) {
  if (workers.value_or(world.size()) == world.size()) return;
  throw InputError("--workers is {}, but the job was started with {} ranks: leave it out", *workers,
                   world.size());
}

int launch_workers(int64_t count, const WorkerOptions& options) {
  const auto [can_stop, run, max_restarts] = options;
  setenv(kLauncherVariable, std::to_string(getpid()).c_str(), /*replace=*/1);
  if (isatty(STDERR_FILENO) != 0) setenv("ATTEND_TERMINAL", "1", /*replace=*/1);
  // Inside a Slurm allocation too, the workers are for this host.
  setenv("PRTE_MCA_ras", "^slurm", /*replace=*/0);
  setenv("PRTE_MCA_plm", "^slurm", /*replace=*/0);

  const sigset_t watched = block_signals_to_pass_on({SIGUSR2, SIGRTMIN});
  const std::vector<std::string> command = mpirun_command(count);
  for (int64_t restarts = 0;; ++restarts) {
    const auto [status, stop_was_asked] = run_mpirun(command, watched, can_stop);
    if (status.value_or(kFailed) != kFailed) return *status;
    if (run == nullptr) return kFailed;
    if (restarts < max_restarts && !stop_was_asked) {
      log::warn("the workers failed. Restart {} of {}, from the last checkpoint", restarts + 1,
                max_restarts);
      mark_start_of_command();  // the checkpoint holds the time before it
      continue;
    }
    const char* reason = stop_was_asked ? "the workers ended before they could save"
                                        : "a worker was killed or crashed";
    note_crash(*run, reason);
    if (!status) log::error("{}. The same command goes on from the last checkpoint", reason);
    return kFailed;
  }
}

}  // namespace attend
