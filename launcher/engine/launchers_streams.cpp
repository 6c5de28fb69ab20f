#include "launcher/engine/launchers_streams.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "core/base/errors.h"
#include "launcher/engine/rank.h"

namespace attend {
namespace {

std::string of_launcher(std::string_view entry) {
  return fmt::format("/proc/{}/{}", std::getenv(kLauncherVariable), entry);
}

void redirect_descriptor(std::string& path) {
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (path.starts_with(folder)) path.replace(0, folder.size(), of_launcher("fd/"));
  }
}

}  // namespace

// The worker's offset in a file is its own, so both must append, or each would overwrite the other.
void share_standard_output() {
  fcntl(STDOUT_FILENO, F_SETFL, fcntl(STDOUT_FILENO, F_GETFL) | O_APPEND);
}

void take_over_input(std::string& path) {
  if (std::getenv(kLauncherVariable) == nullptr) return;
  if (path != "-" && path != "/dev/stdin") return redirect_descriptor(path);
  path = "-";
  const int input = open(of_launcher("fd/0").c_str(), O_RDONLY | O_NONBLOCK);
  if (input < 0 || dup2(input, STDIN_FILENO) < 0) {
    throw InputError("the workers cannot open standard input ({}): give --input",
                     std::strerror(errno));
  }
  std::string label;
  off_t offset = 0;
  std::ifstream(of_launcher("fdinfo/0")) >> label >> offset;  // "pos: 12"
  if (offset > 0) lseek(STDIN_FILENO, offset, SEEK_SET);
}

void take_over_output(std::string& path) {
  if (std::getenv(kLauncherVariable) == nullptr) return;
  if (path != "-" && path != "/dev/stdout") return redirect_descriptor(path);
  path = "-";
  // A socket cannot be opened, and stays with mpirun.
  const int output = open(of_launcher("fd/1").c_str(), O_WRONLY | O_APPEND);
  if (output >= 0) dup2(output, STDOUT_FILENO);
}

}  // namespace attend
