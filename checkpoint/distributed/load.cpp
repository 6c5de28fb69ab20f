#include "checkpoint/distributed/load.h"

#include <ATen/ops/full.h>

#include "checkpoint/shards.h"
#include "core/base/files.h"

namespace attend {

void load_checkpoint(World& world, Communicator& communicator, const fs::path& folder,
                     const Manifest& manifest, const FlatLayout& layout,
                     const std::vector<Slot>& slots) {
  // Ranks read different shards and then add up what they have. Minus zero is the one value whose
  // addition changes no bit of any other.
  std::vector<at::Tensor> on_host;
  std::map<std::string, float*> buffers;
  for (const Slot& slot : slots) {
    on_host.push_back(slot.values.is_cpu() ? slot.values.fill_(-0.0)
                                           : at::full({layout.size()}, -0.0, at::kFloat));
    buffers[slot.name] = on_host.back().data_ptr<float>();
  }
  world.together([&] {
    for (int64_t shard = world.rank(); shard < std::ssize(manifest.shards); shard += world.size()) {
      read_shard(folder, manifest, layout, shard, buffers);
    }
  });
  for (size_t i = 0; i < slots.size(); ++i) communicator.add_up(slots[i].values.copy_(on_host[i]));
}

}  // namespace attend
