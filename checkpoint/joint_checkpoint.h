#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <functional>

#include "checkpoint/model_files.h"
#include "comm/communicator.h"

// Saving and loading by all ranks at once. Each rank touches only its share of the files.
namespace attend {

// A slot's name, and its whole flat fp32 buffer on any device.
struct Slot {
  std::string name;
  at::Tensor values;
};

// Each rank writes one shard into a staging folder, which then becomes `folder`, whole or not at
// all.
void save_checkpoint(World& world, const std::filesystem::path& folder, Manifest manifest,
                     const FlatLayout& layout, const std::vector<Slot>& slots,
                     const VocabularyWriter& write_vocabulary);

// Fills the slots on every rank, however many ranks saved them. Throws a JointError if a shard is
// missing or damaged.
void load_checkpoint(World& world, Communicator& communicator, const std::filesystem::path& folder,
                     const Manifest& manifest, const FlatLayout& layout,
                     const std::vector<Slot>& slots);

}  // namespace attend
