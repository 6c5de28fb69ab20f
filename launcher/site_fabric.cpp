#include "launcher/site_fabric.h"

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <sstream>
#include <vector>

#include "core/base/files.h"
#include "core/base/log.h"
#include "core/base/traffic.h"
#include "launcher/installation.h"

namespace attend {
namespace {

constexpr const char* kLibfabric = "libfabric.so.1";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// From ldconfig's lines "libfabric.so.1 (libc6,x86-64) => /opt/amazon/efa/lib/libfabric.so.1".
// dlopen() would find our own copy first.
std::vector<fs::path> known_to_system_loader() {
  std::vector<fs::path> files;
  // NOLINTNEXTLINE(bugprone-command-processor): the command is fixed
  const std::unique_ptr<FILE, int (*)(FILE*)> list(popen("/sbin/ldconfig -p", "r"), pclose);
  for (std::array<char, 4096> line{}; list && fgets(line.data(), line.size(), list.get());) {
    const std::string text = line.data();
    const size_t arrow = text.find(" => ");
    if (arrow == std::string::npos) continue;
    const fs::path file = text.substr(arrow + 4, text.size() - arrow - 5);
    if (file.filename() == kLibfabric) files.push_back(file);
  }
  return files;
}

// Empty if the file can take the place of ours.
std::string why_unusable(const fs::path& file) {
  if (file.string().find_first_of(" :") != std::string::npos) {
    return "LD_PRELOAD cannot name a path that has a space or a colon";
  }
  void* const library = dlopen(file.c_str(), RTLD_LAZY);
  if (library == nullptr) return dlerror();
  // The newest symbol that Open MPI needs.
  return dlvsym(library, "fi_open", "FABRIC_1.5") != nullptr ? "" : "it is older than 1.13";
}

}  // namespace

void prefer_site_libfabric() {
  std::vector<fs::path> candidates;
  std::istringstream folders(variable("LD_LIBRARY_PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (!folder.empty()) candidates.push_back(fs::absolute(folder) / kLibfabric);
  }
  const bool is_needed = has_slingshot_or_efa();
  if (is_needed) std::ranges::copy(known_to_system_loader(), std::back_inserter(candidates));

  // mpirun puts the folder of ours first on its ranks' LD_LIBRARY_PATH.
  const fs::path ours = find_mpirun().parent_path().parent_path() / "lib" / kLibfabric;
  for (const fs::path& file : candidates) {
    std::error_code unreadable;
    if (!fs::exists(file, unreadable) || fs::equivalent(file, ours, unreadable)) continue;
    const std::string reason = why_unusable(file);
    if (reason.empty()) {
      const std::string preloaded = variable("LD_PRELOAD");
      setenv("LD_PRELOAD",
             (preloaded.empty() ? file.string() : preloaded + ":" + file.string()).c_str(),
             /*replace=*/1);
      return;
    }
    if (is_needed) log::warn("the site's {} is passed over: {}", file, reason);
  }
}

}  // namespace attend
