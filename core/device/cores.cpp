#include "core/device/cores.h"

#include <ATen/Parallel.h>
#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <ranges>
#include <thread>

#include "core/base/errors.h"
#include "core/base/resources.h"
#include "core/device/gpu.h"
#include "core/device/heap.h"

namespace attend {
namespace {

int topology(int cpu, std::string_view file, int fallback) {
  std::ifstream(fmt::format("/sys/devices/system/cpu/cpu{}/topology/{}", cpu, file)) >> fallback;
  return fallback;
}

}  // namespace

std::vector<Core> cores_of(pid_t process) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(process, sizeof(allowed), &allowed);
  std::map<std::pair<int, int>, Core> cores;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    cores[{topology(cpu, "physical_package_id", 0), topology(cpu, "thread_siblings_list", cpu)}]
        .push_back(cpu);
  }
  const auto values = cores | std::views::values;
  return {values.begin(), values.end()};
}

void prepare_to_compute(std::optional<int64_t> threads) {
  // Threads that outnumber the CPUs spin on each other. Far more, and a step never ends.
  const int64_t cpus = std::thread::hardware_concurrency();
  if (const int64_t most = std::max<int64_t>(64, 4 * cpus); threads > most) {
    throw InputError("{} threads are too many for this host's {} CPUs: give at most {}", *threads,
                     cpus, most);
  }
  const int64_t usable = std::clamp<int64_t>(std::ssize(cores_of(0)), 1, thread_limit());
  at::set_num_threads(static_cast<int>(threads.value_or(usable)));
  tune_heap();
}

std::string allowed_cores() {
  std::ifstream status("/proc/thread-self/status");
  std::string word;
  while (status >> word && word != "Cpus_allowed_list:") continue;
  return status >> word ? word : "unknown";
}

std::string describe(at::Device device) {
  return device.is_cpu() ? fmt::format("{} CPU thread(s)", at::get_num_threads())
                         : gpu::card(device.index()).name;
}

}  // namespace attend
