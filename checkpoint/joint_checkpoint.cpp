#include "checkpoint/joint_checkpoint.h"

#include <ATen/ops/full.h>

#include "checkpoint/shards.h"
#include "core/files.h"
#include "core/flat_tensor.h"
#include "core/json_file.h"

namespace attend {

void save_checkpoint(World& world, const fs::path& folder, Manifest manifest,
                     const FlatLayout& layout, const std::vector<Slot>& slots,
                     const VocabularyWriter& write_vocabulary) {
  manifest.tensors = cut_into_shards(layout, world.size());
  const Range extent = extent_of_shard(manifest, layout, world.rank());
  std::vector<at::Tensor> on_host;
  std::vector<const float*> extents;
  for (const auto& [name, values] : slots) {
    manifest.slots.push_back(name);
    on_host.push_back(slice(values, extent).cpu());
    extents.push_back(on_host.back().const_data_ptr<float>());
  }

  std::optional<StagingFolder> staging;
  world.on_first_rank([&] { staging.emplace(folder); });
  const fs::path staged = StagingFolder::path_for(folder);
  FileRecord shard;
  world.together([&] { shard = write_shard(staged, manifest, layout, world.rank(), extents); });
  const std::vector<std::string> shards = world.gather(Json(shard).dump());
  world.on_first_rank([&] {
    for (const std::string& record : shards) manifest.shards.push_back(Json::parse(record));
    complete_model(staged, manifest, write_vocabulary);
    staging->publish();
  });
}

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
