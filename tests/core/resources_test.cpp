#include "core/base/resources.h"

#include <gtest/gtest.h>

#include <map>

#include "core/base/files.h"
#include "tests/support/scratch_folder.h"

namespace attend {
namespace {

// `files` are under /sys/fs/cgroup.
CgroupLimits limits_with(const std::string& own_groups,
                         const std::map<std::string, std::string>& files) {
  const ScratchFolder root;
  fs::create_directories(root / "proc/self");
  write_file(root / "proc/self/cgroup", own_groups);
  for (const auto& [name, content] : files) {
    const fs::path file = root / "sys/fs/cgroup" / name;
    fs::create_directories(file.parent_path());
    write_file(file, content + "\n");
  }
  return cgroup_limits(root.path());
}

TEST(Cgroups, TheTightestGroupAboveASlurmTaskCountsInV2) {
  const auto [cpus, memory] = limits_with("0::/slurm/job_7/step_0/task_1\n",
                                          {{"slurm/memory.max", "9000"},
                                           {"slurm/job_7/memory.max", "5000"},
                                           {"slurm/job_7/cpu.max", "250000 100000"},
                                           {"slurm/job_8/memory.max", "10"},
                                           {"slurm/job_7/step_0/task_1/memory.max", "max"},
                                           {"slurm/job_7/step_0/task_1/cpu.max", "max 100000"}});
  EXPECT_EQ(cpus, 3);
  EXPECT_EQ(memory, 5000);
}

TEST(Cgroups, EachControllerHasItsOwnGroupInV1) {
  const auto [cpus, memory] = limits_with(
      "5:memory:/slurm/job_7\n4:cpu,cpuacct:/docker/abc\n1:name=systemd:/\n0::/\n",
      {{"memory/memory.limit_in_bytes", "9223372036854771712"},
       {"memory/slurm/job_7/memory.limit_in_bytes", "5000"},
       {"cpu,cpuacct/cpu.cfs_quota_us", "200000"},  // a container sees its group as the top
       {"cpu,cpuacct/cpu.cfs_period_us", "100000"}});
  EXPECT_EQ(cpus, 2);
  EXPECT_EQ(memory, 5000);
}

TEST(Cgroups, WithoutALimitThereIsNone) {
  const auto [cpus, memory] = limits_with(
      "1:cpu:/\n", {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}});
  EXPECT_EQ(cpus, kUnlimited);
  EXPECT_EQ(memory, kUnlimited);
}

}  // namespace
}  // namespace attend
