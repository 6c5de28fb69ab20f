#pragma once

#include <filesystem>
#include <vector>

#include "checkpoint/distributed/slot.h"
#include "checkpoint/manifest.h"
#include "comm/communicator.h"

namespace attend {

// Fills the slots, however many ranks saved them. Each rank reads its own share from the files, and
// slots that all ranks hold whole are then all-gathered. Throws a JointError if a shard is missing
// or damaged.
void load_checkpoint(World& world, Communicator& communicator, const Partition& partition,
                     const std::filesystem::path& folder, const Manifest& manifest,
                     std::vector<Slot>& slots);

}  // namespace attend
