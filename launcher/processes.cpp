#include "launcher/processes.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "core/base/errors.h"
#include "core/base/log.h"

namespace attend {

sigset_t set_of(const std::vector<int>& signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

std::vector<std::string> own_command_line() {
  std::vector<std::string> words;
  std::ifstream line("/proc/self/cmdline");
  for (std::string word; std::getline(line, word, '\0');) words.push_back(word);
  return words;
}

void become(const std::string& program, std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  execvp(program.c_str(), words.data());
}

pid_t start_child(std::vector<std::string> command, const ChildOptions& options) {
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start {}: {}", command[0], std::strerror(errno));
  if (child > 0) return child;
  if (options.prepare) options.prepare();
  std::signal(options.at_our_death, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, options.at_our_death);
  const sigset_t blocked = set_of(options.blocked);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  become(command[0], command);
  log::error("cannot start {}: {}", command[0], std::strerror(errno));
  _exit(kFailed);
}

std::vector<pid_t> descendants_of(pid_t ancestor) {
  std::map<pid_t, std::vector<pid_t>> children;
  for (const std::filesystem::path& process : std::filesystem::directory_iterator("/proc")) {
    if (std::isdigit(static_cast<uint8_t>(process.filename().c_str()[0])) == 0) continue;
    std::string stat;  // "PID (NAME) STATE PARENT ..."
    std::getline(std::ifstream(process / "stat"), stat);
    std::istringstream after_name(stat.substr(stat.rfind(')') + 1));
    char state = 0;
    if (pid_t parent = 0; after_name >> state >> parent) {
      children[parent].push_back(std::stoi(stat));
    }
  }
  std::vector<pid_t> found = children[ancestor];
  for (size_t i = 0; i < found.size(); ++i) {
    const std::vector<pid_t>& next = children[found[i]];
    found.insert(found.end(), next.begin(), next.end());
  }
  return found;
}

}  // namespace attend
