#include "checkpoint/joint_checkpoint.h"

#include <ATen/ops/full.h>

#include "checkpoint/shards.h"
#include "core/files.h"
#include "core/flat_tensor.h"

namespace attend {

void save_checkpoint(World& world, const fs::path& folder, Manifest manifest,
                     const FlatLayout& layout, const std::vector<Slot>& slots,
                     const VocabularyWriter& write_vocabulary) {
  manifest.shards = world.size();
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
  FileRecord record{};
  world.together([&] {
    write_shard(staged, manifest, layout, world.rank(), extents);
    record = record_of(staged / shard_file(world.rank()));
  });
  const std::vector<std::string> checksums = world.gather(record.checksum);
  const std::vector<std::string> sizes = world.gather(std::to_string(record.bytes));
  world.on_first_rank([&] {
    for (int shard = 0; shard < world.size(); ++shard) {
      manifest.files[shard_file(shard)] = {std::stoll(sizes[shard]), checksums[shard]};
    }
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
    for (int64_t shard = world.rank(); shard < manifest.shards; shard += world.size()) {
      read_shard(folder, manifest, layout, shard, buffers);
    }
  });
  for (size_t i = 0; i < slots.size(); ++i) communicator.add_up(slots[i].values.copy_(on_host[i]));
}

}  // namespace attend
