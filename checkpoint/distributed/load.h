#pragma once

#include <filesystem>
#include <vector>

#include "checkpoint/distributed/slot.h"
#include "checkpoint/manifest.h"
#include "comm/communicator.h"

namespace attend {

// Fills the slots on every rank, however many ranks saved them. Each reads only its share of the
// files. Throws a JointError if a shard is missing or damaged.
void load_checkpoint(World& world, Communicator& communicator, const std::filesystem::path& folder,
                     const Manifest& manifest, const FlatLayout& layout,
                     const std::vector<Slot>& slots);

}  // namespace attend
