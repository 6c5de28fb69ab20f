#include "launcher/engine/subcommand.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "core/base/files.h"
#include "core/base/progress.h"
#include "launcher/engine/signals.h"
#include "launcher/installation.h"
#include "launcher/processes.h"

namespace attend {

ExitStatus run_subcommand(const std::string& command, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {own_program(), command});
  const sigset_t watched = block_signals_to_pass_on();
  const auto leave_our_group = [] {
    setpgid(0, 0);                  // so that it gets a Ctrl-C once, from us
    std::signal(SIGTTOU, SIG_IGN);  // and may write to the terminal all the same
  };
  mark_start_of_command();  // each run of a sweep has its own train.minutes
  const pid_t child = start_child(arguments, {.at_our_death = SIGTERM, .prepare = leave_our_group});

  int status = 0;
  bool stop_was_asked = false;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const int signal = sigwaitinfo(&watched, nullptr);
    if (signal == SIGTSTP) suspend_with({child}, SIGTSTP);
    if (!is_stop_signal(signal)) continue;
    stop_was_asked = true;
    kill(child, signal);
  }
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : kFailed;
  if (stop_was_asked || code == kInterrupted) return kInterrupted;
  return code == kDone || code == kBadInput ? static_cast<ExitStatus>(code) : kFailed;
}

}  // namespace attend
