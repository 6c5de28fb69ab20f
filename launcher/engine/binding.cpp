#include "launcher/engine/binding.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/base/files.h"
#include "core/base/resources.h"
#include "core/device/cores.h"

namespace attend {
namespace {

// Left to itself, mpirun confines each of one or two ranks to a single core.
bool is_confined_by_default(const World& world) {
  if (world.size() > 2 || std::getenv("OMPI_COMM_WORLD_RANK") == nullptr) return false;
  std::string parent;
  std::getline(std::ifstream(fmt::format("/proc/{}/cmdline", getppid())), parent);
  return std::ranges::none_of(
      std::array{"-bind-to", "-map-by", "-cpu-", "-rankfile"},
      [&](const char* flag) { return parent.find(flag) != std::string::npos; });
}

}  // namespace

void bind_to_cores(World& world, std::optional<int64_t> threads) {
  const bool takes_mpiruns = CoreSet().size() == 1 && threads != 1 && is_confined_by_default(world);
  const CoreSet cores(takes_mpiruns ? getppid() : 0);

  // Ranks that were given the same cores split them.
  const std::string ours = cores.list();
  const std::vector<std::string> all = world.exchange_on_host(ours);
  const int64_t sharers = std::ranges::count(all, ours);
  const int64_t place = std::count(all.begin(), all.begin() + world.local_rank(), ours);
  const int64_t count = cores.size();
  const bool enough = count >= sharers * threads.value_or(1);
  cores.bind_to(enough ? share_of(count, place, sharers) : Range{0, count});

  // The same on each sharer: a step is as slow as the slowest of them.
  const int64_t usable = std::clamp<int64_t>(count / sharers, 1, thread_limit(world.local_size()));
  world.together([&] { prepare_to_compute(threads.value_or(usable)); });
}

}  // namespace attend
