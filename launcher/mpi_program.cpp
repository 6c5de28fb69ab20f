#include "launcher/mpi_program.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <string>

#include "core/base/errors.h"
#include "core/base/log.h"
#include "launcher/installation.h"

namespace attend {

int run_mpi_program(char** command) {
  const std::string name = command[0] != nullptr ? command[0] : "";
  if (name != "mpirun" && name != "prted") {
    throw InputError("{} needs mpirun or prted, and its arguments", kMpiProgramFlag);
  }
  std::string program = find_mpirun().replace_filename(name);
  command[0] = program.data();

  sigset_t watched;
  sigemptyset(&watched);
  for (const int signal : {SIGTERM, SIGUSR1, SIGCHLD}) sigaddset(&watched, signal);
  sigprocmask(SIG_BLOCK, &watched, nullptr);
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start {}: {}", name, std::strerror(errno));
  if (child == 0) {
    // SIGTERM stays blocked, since Slurm may send it to every process of a job.
    sigdelset(&watched, SIGTERM);
    sigprocmask(SIG_UNBLOCK, &watched, nullptr);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(command[0], command);
    log::error("cannot start {}: {}", program, std::strerror(errno));
    _exit(kFailed);
  }

  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const int signal = sigwaitinfo(&watched, nullptr);
    if (signal == SIGTERM || signal == SIGUSR1) kill(child, SIGUSR1);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : kFailed;
}

}  // namespace attend
