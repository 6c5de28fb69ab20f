#include "core/device/cores.h"

#include <ATen/Parallel.h>
#include <fmt/format.h>
#include <hwloc.h>

#include <algorithm>
#include <span>
#include <thread>

#include "core/base/errors.h"
#include "core/base/resources.h"
#include "core/device/gpu.h"
#include "core/device/heap.h"

namespace attend {
namespace {

hwloc_topology_t topology() {
  static auto* const loaded = [] {
    hwloc_topology_t machine = nullptr;
    if (hwloc_topology_init(&machine) != 0 ||
        hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) != 0 ||
        hwloc_topology_load(machine) != 0) {
      throw Error("hwloc cannot find this host's cores");
    }
    return machine;
  }();
  return loaded;
}

}  // namespace

CoreSet::CoreSet(pid_t process) : cpus_(hwloc_bitmap_alloc(), hwloc_bitmap_free) {
  hwloc_get_proc_cpubind(topology(), process, cpus_.get(), HWLOC_CPUBIND_THREAD);
}

std::vector<hwloc_obj*> CoreSet::cores() const {
  const int depth = hwloc_get_type_or_below_depth(topology(), HWLOC_OBJ_CORE);
  std::vector<hwloc_obj*> found;
  for (hwloc_obj* core = nullptr; (core = hwloc_get_next_obj_covering_cpuset_by_depth(
                                       topology(), cpus_.get(), depth, core)) != nullptr;) {
    found.push_back(core);
  }
  return found;
}

void CoreSet::bind_to(Range chosen) const {
  const CoreSet own;
  hwloc_bitmap_zero(own.cpus_.get());
  const std::vector<hwloc_obj*> all = cores();
  for (const hwloc_obj* core : std::span(all).subspan(chosen.begin, chosen.size())) {
    hwloc_bitmap_or(own.cpus_.get(), own.cpus_.get(), core->cpuset);
  }
  hwloc_bitmap_and(own.cpus_.get(), own.cpus_.get(), cpus_.get());
  hwloc_set_cpubind(topology(), own.cpus_.get(), HWLOC_CPUBIND_THREAD);
}

std::string CoreSet::list() const {
  std::string text(hwloc_bitmap_list_snprintf(nullptr, 0, cpus_.get()), ' ');
  hwloc_bitmap_list_snprintf(text.data(), text.size() + 1, cpus_.get());
  return text;
}

void prepare_to_compute(std::optional<int64_t> threads) {
  // Threads that outnumber the CPUs spin on each other. Far more, and a step never ends.
  const int64_t cpus = std::thread::hardware_concurrency();
  if (const int64_t most = std::max<int64_t>(64, 4 * cpus); threads > most) {
    throw InputError("{} threads are too many for this host's {} CPUs: give at most {}", *threads,
                     cpus, most);
  }
  const int64_t usable = std::clamp<int64_t>(CoreSet().size(), 1, thread_limit());
  at::set_num_threads(static_cast<int>(threads.value_or(usable)));
  tune_heap();
}

std::string describe(at::Device device) {
  return device.is_cpu() ? fmt::format("{} CPU thread(s)", at::get_num_threads())
                         : gpu::card(device.index()).name;
}

}  // namespace attend
