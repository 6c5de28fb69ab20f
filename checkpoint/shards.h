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

// Which rows of which tensor each shard holds, given each shard's range.
std::vector<StoredTensor> tensors_by_shard(const FlatLayout& layout, std::span<const Range> shards);

// `values` holds the shard's `range` of each of the manifest's slots.
FileRecord write_shard(const std::filesystem::path& folder, const Manifest& manifest,
                       const FlatLayout& layout, int64_t shard, Range range,
                       const std::vector<const float*>& values);

// Reads `range` of the named slots from whichever shards hold it, and verifies those shards.
void read_range(const std::filesystem::path& folder, const Manifest& manifest,
                const FlatLayout& layout, Range range, const std::map<std::string, float*>& slots);

// model.h5: each tensor of the weights as a virtual dataset, so that other programs see it whole.
FileRecord write_index(const std::filesystem::path& folder, const Manifest& manifest);

}  // namespace attend
