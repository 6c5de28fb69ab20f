#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

// How much of its host this job may use, by its container, by Slurm and by the user's environment.
// Where nothing limits it, each function returns kUnlimited.
namespace attend {

inline constexpr int64_t kUnlimited = INT64_MAX;

std::string host_name();

// The tightest limits of this process's control group and of those above it, in cgroup v1 or v2.
// `root` is the folder that holds proc/ and sys/.
struct CgroupLimits {
  int64_t cpus = kUnlimited;  // the quota of CPU time, rounded up to whole CPUs
  int64_t memory_bytes = kUnlimited;
};
CgroupLimits cgroup_limits(const std::filesystem::path& root = "/");

// The most threads that each of `processes` on this host should compute with: the lower of
// OMP_NUM_THREADS and an equal share of the CPUs that the cgroup and Slurm allow. At least 1.
int64_t thread_limit(int64_t processes = 1);

// The memory that the cgroup and Slurm allow all of the job's processes on this host together.
int64_t memory_limit_bytes();

}  // namespace attend
