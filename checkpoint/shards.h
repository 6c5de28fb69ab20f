#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "checkpoint/manifest.h"

// The HDF5 files of a checkpoint. Values come from and go to flat fp32 buffers on the host.
namespace attend {

// Cuts the tensors, between rows, into `shards` consecutive shares of about equal size.
std::vector<StoredTensor> cut_into_shards(const FlatLayout& layout, int64_t shards);

// The stretch of the flat buffer that holds all of a shard's slices.
Range extent_of_shard(const Manifest& manifest, const FlatLayout& layout, int64_t shard);

// `extents` holds, for each of the manifest's slots, the values of extent_of_shard().
FileRecord write_shard(const std::filesystem::path& folder, const Manifest& manifest,
                       const FlatLayout& layout, int64_t shard,
                       const std::vector<const float*>& extents);

// Verifies the shard, and reads its slices of the named slots into their whole flat buffers.
void read_shard(const std::filesystem::path& folder, const Manifest& manifest,
                const FlatLayout& layout, int64_t shard,
                const std::map<std::string, float*>& slots);

// model.h5: each tensor of the weights as a virtual dataset, so that other programs see it whole.
FileRecord write_index(const std::filesystem::path& folder, const Manifest& manifest);

}  // namespace attend
