#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "checkpoint/manifest.h"

// The HDF5 files of a checkpoint. Values come from and go to fp32 buffers on the host, each of
// which holds one range of the flat layout. No such range cuts through a row.
namespace attend {

// Returns which rows of each tensor lie in which shard. shards[i] is shard i's range of the layout.
std::vector<StoredTensor> tensors_by_shard(const FlatLayout& layout, std::span<const Range> shards);

// Writes the file of the shard number `shard`. values[i] points to the shard's `range` of the slot
// manifest.slots[i].
FileRecord write_shard(const std::filesystem::path& folder, const Manifest& manifest,
                       const FlatLayout& layout, int64_t shard, Range range,
                       const std::vector<const float*>& values);

// Reads `range` of each slot in `slots`, which maps a slot's name to a buffer of range.size()
// floats. It reads whichever shards hold that range, and verifies them.
void read_range(const std::filesystem::path& folder, const Manifest& manifest,
                const FlatLayout& layout, Range range, const std::map<std::string, float*>& slots);

// Writes model.h5, in which each tensor of the weights is an HDF5 virtual dataset over the shards,
// so that other programs see the tensor whole.
FileRecord write_index(const std::filesystem::path& folder, const Manifest& manifest);

}  // namespace attend
