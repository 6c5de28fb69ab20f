#include "launcher/mpi_program.h"

#include <sys/wait.h>

#include "core/base/errors.h"
#include "launcher/installation.h"
#include "launcher/processes.h"

namespace attend {

int run_mpi_program(std::vector<std::string> command) {
  const std::string name = command.empty() ? "" : command[0];
  if (name != "mpirun" && name != "prted") {
    throw InputError("{} needs mpirun or prted, and its arguments", kMpiProgramFlag);
  }
  const bool is_daemon = name == "prted";
  command[0] = find_mpirun().replace_filename(name);

  const sigset_t watched = set_of({SIGTERM, SIGUSR1, SIGCHLD});
  sigprocmask(SIG_BLOCK, &watched, nullptr);
  // What would end it stays blocked, since Slurm may signal every process of a job.
  ChildOptions options{.at_our_death = SIGKILL, .blocked = {SIGTERM}};
  if (is_daemon) options.blocked.push_back(SIGUSR1);
  const pid_t child = start_child(command, options);

  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const int signal = sigwaitinfo(&watched, nullptr);
    if (signal != SIGTERM && signal != SIGUSR1) continue;
    // mpirun passes SIGUSR1 on to all ranks. A daemon does not, but it has started this node's.
    for (const pid_t process : is_daemon ? descendants_of(child) : std::vector{child}) {
      kill(process, SIGUSR1);
    }
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : kFailed;
}

}  // namespace attend
