#include "core/base/resources.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <string>

#include "core/base/arithmetic.h"
#include "core/base/files.h"

namespace attend {
namespace {

// The number that the variable begins with, if that is above 0. OMP_NUM_THREADS may be "4,2", and
// Slurm's 0 for memory means all of it.
int64_t limit_in_environment(const char* name) {
  const char* text = std::getenv(name);
  const int64_t limit = text != nullptr ? std::strtoll(text, nullptr, 10) : 0;
  return limit > 0 ? limit : kUnlimited;
}

// "No limit" is "max" in v2, and in v1 -1 or a huge number.
int64_t limit_in(std::istream&& file) {
  int64_t limit = 0;
  return file >> limit && limit > 0 ? limit : kUnlimited;
}

void tighten_by_group(const fs::path& group, CgroupLimits& limits) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    limits.memory_bytes = std::min(limits.memory_bytes, limit_in(std::ifstream(group / name)));
  }
  // Microseconds of CPU time in each period of so many microseconds. v2 has both in one file.
  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  if (quota > 0 && period > 0) limits.cpus = std::min(limits.cpus, ceil_div(quota, period));
}

int64_t slurm_memory_bytes() {
  const int64_t a_cpu = limit_in_environment("SLURM_MEM_PER_CPU");
  const int64_t cpus = limit_in_environment("SLURM_CPUS_ON_NODE");
  const int64_t megabytes = a_cpu != kUnlimited && cpus != kUnlimited
                                ? a_cpu * cpus
                                : limit_in_environment("SLURM_MEM_PER_NODE");
  return megabytes < (kUnlimited >> 20) ? megabytes << 20 : kUnlimited;
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

CgroupLimits cgroup_limits(const fs::path& root) {
  CgroupLimits limits;
  // Lines such as "4:cpu,cpuacct:/slurm/job_7" in v1, and "0::/slurm/job_7" in v2.
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    // From the top down. In a container the top may be its own group, and the rest not exist.
    fs::path group = root / "sys/fs/cgroup" / controllers;
    tighten_by_group(group, limits);
    for (const fs::path& name : fs::path(path).relative_path()) {
      tighten_by_group(group /= name, limits);
    }
  }
  return limits;
}

int64_t thread_limit(int64_t processes) {
  const int64_t cpus = std::min(cgroup_limits().cpus, limit_in_environment("SLURM_CPUS_ON_NODE"));
  return std::clamp<int64_t>(cpus == kUnlimited ? cpus : cpus / processes, 1,
                             limit_in_environment("OMP_NUM_THREADS"));
}

int64_t memory_limit_bytes() {
  return std::min(cgroup_limits().memory_bytes, slurm_memory_bytes());
}

}  // namespace attend
