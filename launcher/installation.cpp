#include "launcher/installation.h"

#include <dlfcn.h>

#include <cstdlib>

#include "core/base/files.h"
#include "core/base/loaded_library.h"
#include "core/base/log.h"

namespace attend {
namespace {

// PREFIX/libexec/attend, which holds the engine, and in an installation the libraries.
fs::path bundle() {
  const fs::path folder = own_program().parent_path();
  const bool is_engine = folder.string().ends_with("/" ATTEND_BUNDLE_FOLDER);
  return is_engine ? folder : folder.parent_path() / ATTEND_BUNDLE_FOLDER;
}

}  // namespace

fs::path own_program() {
  return fs::read_symlink("/proc/self/exe");
}

fs::path engine_program() {
  return bundle() / "attend";
}

void use_bundled_libraries() {
  if (std::error_code unreadable; !fs::exists(bundle() / "lib", unreadable)) return;
  for (const char* variable : {"OPAL_PREFIX", "PRTE_PREFIX", "PMIX_PREFIX"}) {
    setenv(variable, bundle().c_str(), /*replace=*/1);
  }
  setenv("SSL_CERT_FILE", (bundle() / "ssl/cacert.pem").c_str(), /*replace=*/0);
}

// libibverbs, which UCX and NCCL share, would look for its drivers where it was installed first. A
// driver that is loaded already has registered itself, and is not looked for.
void load_verbs_drivers() {
  std::error_code unreadable;
  if (!fs::exists("/sys/class/infiniband", unreadable)) return;
  // The site's libfabric may have brought the site's libibverbs, which has drivers of its own.
  const auto verbs = loaded_library("libibverbs.so");
  if (verbs && !fs::equivalent(verbs->parent_path(), bundle() / "lib", unreadable)) return;
  for (const auto& driver : fs::directory_iterator(bundle() / "lib/libibverbs", unreadable)) {
    if (dlopen(driver.path().c_str(), RTLD_NOW) == nullptr) log::warn("{}", dlerror());
  }
}

fs::path find_mpirun() {
  for (const fs::path& place :
       {bundle() / "bin/mpirun", bundle().parent_path().parent_path() / "bin/mpirun",
        fs::path(ATTEND_MPIRUN)}) {
    if (std::error_code unreadable; fs::exists(place, unreadable)) return place;
  }
  return "mpirun";
}

}  // namespace attend
