#include "launcher/installation.h"

#include <dlfcn.h>
#include <torch/version.h>

#include <cstdlib>

#include "comm/communicator.h"
#include "core/base/files.h"
#include "core/base/hdf5.h"
#include "core/base/log.h"

namespace attend {
namespace {

fs::path bundle() {
  return own_program().parent_path().parent_path() / ATTEND_BUNDLE_FOLDER;
}

// libibverbs, which UCX and NCCL share, would look for its drivers where it was installed first. A
// driver that is loaded already has registered itself, and is not looked for.
void load_verbs_drivers() {
  std::error_code unreadable;
  if (!fs::exists("/sys/class/infiniband", unreadable)) return;
  for (const auto& driver : fs::directory_iterator(bundle() / "lib/libibverbs", unreadable)) {
    if (dlopen(driver.path().c_str(), RTLD_NOW) == nullptr) log::warn("{}", dlerror());
  }
}

}  // namespace

fs::path own_program() {
  return fs::read_symlink("/proc/self/exe");
}

void use_bundled_libraries() {
  if (std::error_code unreadable; !fs::exists(bundle(), unreadable)) return;
  for (const char* variable : {"OPAL_PREFIX", "PRTE_PREFIX", "PMIX_PREFIX"}) {
    setenv(variable, bundle().c_str(), /*replace=*/1);
  }
  setenv("SSL_CERT_FILE", (bundle() / "ssl/cacert.pem").c_str(), /*replace=*/0);
  load_verbs_drivers();
}

fs::path find_mpirun() {
  for (const fs::path& place : {bundle() / "bin/mpirun", own_program().replace_filename("mpirun"),
                                fs::path(ATTEND_MPIRUN)}) {
    if (std::error_code unreadable; fs::exists(place, unreadable)) return place;
  }
  return "mpirun";
}

std::string describe_build() {
  return fmt::format("attend {}\nLibTorch: {}\nMPI: {}\nNCCL: {}\nHDF5: {}", ATTEND_VERSION,
                     TORCH_VERSION, mpi_version(), nccl_version(), hdf5_version());
}

}  // namespace attend
