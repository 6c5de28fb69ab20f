#include "launcher/mpi_program.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "core/base/errors.h"
#include "core/base/log.h"
#include "launcher/installation.h"

namespace attend {
namespace {

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  for (const std::filesystem::path& process : std::filesystem::directory_iterator("/proc")) {
    std::string stat;  // "PID (NAME) STATE PARENT ..."
    std::getline(std::ifstream(process / "stat"), stat);
    std::istringstream after_name(stat.substr(stat.rfind(')') + 1));
    char state = 0;
    if (pid_t its_parent = 0; after_name >> state >> its_parent && its_parent == parent) {
      children.push_back(std::stoi(stat));
    }
  }
  return children;
}

void signal_descendants(pid_t ancestor, int signal) {
  for (const pid_t child : children_of(ancestor)) {
    kill(child, signal);
    signal_descendants(child, signal);
  }
}

}  // namespace

int run_mpi_program(char** command) {
  const std::string name = command[0] != nullptr ? command[0] : "";
  if (name != "mpirun" && name != "prted") {
    throw InputError("{} needs mpirun or prted, and its arguments", kMpiProgramFlag);
  }
  const bool is_daemon = name == "prted";
  std::string program = find_mpirun().replace_filename(name);
  command[0] = program.data();

  sigset_t watched;
  sigemptyset(&watched);
  for (const int signal : {SIGTERM, SIGUSR1, SIGCHLD}) sigaddset(&watched, signal);
  sigprocmask(SIG_BLOCK, &watched, nullptr);
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start {}: {}", name, std::strerror(errno));
  if (child == 0) {
    // What would end it stays blocked, since Slurm may signal every process of a job.
    sigdelset(&watched, SIGTERM);
    if (is_daemon) sigdelset(&watched, SIGUSR1);
    sigprocmask(SIG_UNBLOCK, &watched, nullptr);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(command[0], command);
    log::error("cannot start {}: {}", program, std::strerror(errno));
    _exit(kFailed);
  }

  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const int signal = sigwaitinfo(&watched, nullptr);
    if (signal != SIGTERM && signal != SIGUSR1) continue;
    // mpirun passes SIGUSR1 on to all ranks. A daemon does not, but it has started this node's.
    if (is_daemon) {
      signal_descendants(child, SIGUSR1);
    } else {
      kill(child, SIGUSR1);
    }
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : kFailed;
}

}  // namespace attend
