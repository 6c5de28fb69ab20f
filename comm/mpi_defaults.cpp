#include "comm/mpi_defaults.h"

#include <ifaddrs.h>
#include <mpi.h>
#include <netinet/in.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <string>

#include "comm/world.h"

namespace attend {
namespace {

// Docker, libvirt and their like give a bridge the same address on every host. Open MPI's TCP takes
// those for one network, and hangs as it tries to reach the other hosts over it.
std::string host_only_bridges() {
  constexpr std::array kPrefixes{"docker", "virbr", "podman", "cni-podman", "lxcbr", "lxdbr"};
  constexpr size_t kLengthOfDockersName = 15;  // of a further network: "br-" and 12 digits
  ifaddrs* all = nullptr;
  if (getifaddrs(&all) != 0) return "";
  std::string names;
  for (const ifaddrs* one = all; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr == nullptr || one->ifa_addr->sa_family != AF_INET) continue;
    const std::string name = one->ifa_name;
    if (std::ranges::any_of(kPrefixes,
                            [&](const char* start) { return name.starts_with(start); }) ||
        (name.starts_with("br-") && name.size() == kLengthOfDockersName)) {
      names += "," + name;
    }
  }
  freeifaddrs(all);
  return names;
}

// From the environment or a parameter file, or else Open MPI's default.
std::string mpi_parameter(const char* name) {
  int index = 0;
  int length = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  if (MPI_T_cvar_get_index(name, &index) != MPI_SUCCESS ||
      MPI_T_cvar_handle_alloc(index, nullptr, &handle, &length) != MPI_SUCCESS) {
    return "";
  }
  std::string value(length + 1, '\0');
  MPI_T_cvar_read(handle, value.data());
  MPI_T_cvar_handle_free(&handle);
  return value.substr(0, value.find('\0'));
}

// The interfaces that Open MPI's TCP leaves out. Nothing if it has a list to include instead,
// beside which it refuses one to exclude. A child asks: once asked, Open MPI reads the environment
// no more.
std::string excluded_interfaces() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return "";
  const pid_t child = fork();
  if (child == 0) {
    int provided = 0;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    const std::string list =
        mpi_parameter("btl_tcp_if_include").empty() ? mpi_parameter("btl_tcp_if_exclude") : "";
    _exit(write(ends[1], list.data(), list.size()) < 0 ? kFailed : kDone);
  }
  close(ends[1]);
  std::string list(PIPE_BUF, '\0');
  list.resize(std::max<ssize_t>(0, read(ends[0], list.data(), list.size())));
  close(ends[0]);
  if (child > 0) waitpid(child, nullptr, 0);
  return list;
}

void keep_off_host_only_bridges() {
  const std::string bridges = host_only_bridges();
  if (bridges.empty()) return;
  if (const std::string excluded = excluded_interfaces(); !excluded.empty()) {
    setenv("OMPI_MCA_btl_tcp_if_exclude", (excluded + bridges).c_str(), /*replace=*/0);
  }
}

}  // namespace

void choose_mpi_defaults() {
  if (!is_started_by_mpi()) {
    // Only a launcher removes the segment of the shared-memory transport, and one rank needs none.
    setenv("OMPI_MCA_pml", "ob1", /*replace=*/1);
    setenv("OMPI_MCA_btl", "self", /*replace=*/1);
  } else if (!may_span_hosts()) {
    // On one host. Open MPI would probe every network interface, slowly and with warnings.
    setenv("OMPI_MCA_pml", "ob1", /*replace=*/0);
    setenv("OMPI_MCA_btl", "self,sm", /*replace=*/0);
  } else {
    keep_off_host_only_bridges();
  }
  // Slurm's PMIx offers munge first. Ours may be built without it, and then warns on every rank.
  const char* modes = std::getenv("PMIX_SECURITY_MODE");
  if (modes != nullptr && std::strstr(modes, "native") != nullptr) {
    setenv("PMIX_MCA_psec", "native", /*replace=*/0);
  }
}

}  // namespace attend
