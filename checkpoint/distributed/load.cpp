#include "checkpoint/distributed/load.h"

#include "checkpoint/shards.h"
#include "core/base/files.h"

namespace attend {

void load_checkpoint(World& world, Communicator& communicator, const Partition& partition,
                     const fs::path& folder, const Manifest& manifest, std::vector<Slot>& slots) {
  const Range share = partition.own_share();
  world.together([&] {
    std::vector<at::Tensor> on_host;  // on a CPU, the slots' own memory
    std::map<std::string, float*> buffers;
    for (const Slot& slot : slots) {
      buffers[slot.name] = on_host.emplace_back(slot.part(share).cpu()).data_ptr<float>();
    }
    read_range(folder, manifest, partition.layout(), share, buffers);
    for (size_t i = 0; i < slots.size(); ++i) slots[i].part(share).copy_(on_host[i]);
  });
  for (Slot& slot : slots) {
    if (slot.name == kWeights || !partition.is_sharded()) {
      communicator.all_gather(slot.values, partition);
    }
  }
}

}  // namespace attend
