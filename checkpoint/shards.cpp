#include "checkpoint/shards.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <ranges>

#include "checkpoint/migrations.h"
#include "core/base/files.h"
#include "core/base/hdf5.h"

namespace attend {
namespace {

constexpr FileFormat kShardFormat{"attend-checkpoint-shard", 1};
constexpr FileFormat kIndexFormat{"attend-model-index", 1};

constexpr const char* kIndexFile = "model.h5";

std::string shard_file(int64_t shard) {
  return fmt::format("shard-{:05}.h5", shard);
}

std::vector<size_t> dimensions(const Shape& shape, int64_t rows) {
  std::vector<size_t> sizes(shape.begin(), shape.end());
  sizes.front() = rows;
  return sizes;
}

// One dataset of a shard.
struct StoredRows {
  const FlatLayout::Entry& tensor;
  Range rows;
  bool is_frozen;  // in the checkpoint, whatever `tensor` is in its layout

  Range rows_within(Range flat) const { return overlap(tensor.rows_within(flat), rows); }
};

std::vector<StoredRows> rows_in_shard(const Manifest& manifest, const FlatLayout& layout,
                                      int64_t shard) {
  std::vector<StoredRows> found;
  for (const auto& [name, shape, slices, is_frozen] : manifest.tensors) {
    for (const RowSlice& slice : slices) {
      if (slice.shard != shard) continue;
      const FlatLayout::Entry& entry = layout.at(name);
      const bool fits =
          entry.shape == shape || entry.shape == shape_in_use(name, shape, manifest.config.model);
      if (!fits || slice.rows.begin < 0 || slice.rows.empty() || slice.rows.end > shape.front()) {
        throw InputError("{} is stored as {}, but the model needs {}", name, shape, entry.shape);
      }
      found.push_back({entry, slice.rows, is_frozen});
    }
  }
  return found;
}

// Reads the stored rows that lie in `range` into `buffer`, which holds that range of the layout.
void read_rows(const HighFive::DataSet& dataset, const StoredRows& stored, Range range,
               float* buffer) {
  const Range wanted = stored.rows_within(range);
  std::vector<size_t> start(stored.tensor.shape.size());
  start.front() = wanted.begin - stored.rows.begin;
  dataset.select(start, dimensions(stored.tensor.shape, wanted.size()))
      .read_raw(buffer + (stored.tensor.range_of(wanted).begin - range.begin));
}

// Maps the slices of a tensor onto one dataset. A missing shard reads as NaN, not as zeros.
struct VirtualTensor {
  const StoredTensor& tensor;

  void apply(hid_t properties) const {
    const float missing = std::numeric_limits<float>::quiet_NaN();
    H5Pset_fill_value(properties, H5T_NATIVE_FLOAT, &missing);
    for (const auto& [shard, rows] : tensor.slices) {
      const std::vector<size_t> sizes = dimensions(tensor.shape, rows.size());
      std::vector<size_t> start(sizes.size());
      start.front() = rows.begin;
      const HighFive::DataSpace whole(dimensions(tensor.shape, tensor.shape.front()));
      const HighFive::DataSpace place =
          HighFive::HyperSlab(HighFive::RegularHyperSlab(start, sizes)).apply(whole);
      // The file's name is relative, so the folder may be renamed and copied.
      if (H5Pset_virtual(properties, place.getId(), shard_file(shard).c_str(),
                         fmt::format("/{}/{}", kWeights, tensor.name).c_str(),
                         HighFive::DataSpace(sizes).getId()) < 0) {
        throw Error("HDF5 cannot make a virtual dataset for {}", tensor.name);
      }
    }
  }
};

}  // namespace

std::vector<StoredTensor> tensors_by_shard(const FlatLayout& layout,
                                           std::span<const Range> shards) {
  std::vector<StoredTensor> tensors;
  for (const FlatLayout::Entry& entry : layout.entries()) {
    StoredTensor& tensor = tensors.emplace_back(entry.name, entry.shape);
    tensor.is_frozen = layout.is_frozen(entry);
    for (int64_t shard = 0; shard < std::ssize(shards); ++shard) {
      const Range rows = entry.rows_within(shards[shard]);
      if (!rows.empty()) tensor.slices.push_back({shard, rows});
    }
  }
  return tensors;
}

FileRecord write_shard(const fs::path& folder, const Manifest& manifest, const FlatLayout& layout,
                       int64_t shard, Range range, const std::vector<const float*>& values) {
  const std::vector<StoredRows> datasets = rows_in_shard(manifest, layout, shard);
  const auto write = [&](HighFive::File& file) {
    for (size_t slot = 0; slot < manifest.slots.size(); ++slot) {
      HighFive::Group group = file.createGroup(manifest.slots[slot], reproducible_group());
      for (const auto& [tensor, rows, is_frozen] : datasets) {
        if (is_frozen && manifest.slots[slot] != kWeights) continue;
        const HighFive::DataSpace space(dimensions(tensor.shape, rows.size()));
        group.createDataSet<float>(tensor.name, space, reproducible_dataset())
            .write_raw(values[slot] + (tensor.range_of(rows).begin - range.begin));
      }
    }
  };
  const int64_t state = (std::ssize(values) - 1) * overlap(range, layout.trainable()).size();
  const size_t bytes = (range.size() + state) * sizeof(float);
  write_hdf5(folder / shard_file(shard), kShardFormat, write, bytes);
  return FileRecord::of(folder, shard_file(shard));
}

void read_range(const fs::path& folder, const Manifest& manifest, const FlatLayout& layout,
                Range range, const std::map<std::string, float*>& slots) {
  if (manifest.tensors.size() != layout.entries().size()) {
    throw InputError("{} holds {} tensors, but the model needs {}", folder, manifest.tensors.size(),
                     layout.entries().size());
  }
  const auto is_wanted = [&](const StoredRows& stored) {
    return !stored.rows_within(range).empty();
  };
  for (int64_t shard = 0; const FileRecord& record : manifest.shards) {
    const std::vector<StoredRows> datasets = rows_in_shard(manifest, layout, shard++);
    if (std::ranges::none_of(datasets, is_wanted)) continue;
    record.check_content(folder);
    const fs::path path = folder / record.name;
    read_hdf5(path, kShardFormat, [&](const HighFive::File& file) {
      for (const auto& [slot, buffer] : slots) {
        for (const StoredRows& stored : datasets | std::views::filter(is_wanted)) {
          if (slot != kWeights && layout.is_frozen(stored.tensor)) continue;
          // A tensor that was frozen is its own moving average, and its optimizer starts afresh.
          if (stored.is_frozen && slot != kWeights && slot != kMovingAverage) {
            const Range part = stored.tensor.range_of(stored.rows_within(range));
            std::fill_n(buffer + (part.begin - range.begin), part.size(), 0);
            continue;
          }
          const HighFive::DataSet dataset =
              file.getGroup(stored.is_frozen ? kWeights : slot).getDataSet(stored.tensor.name);
          if (dataset.getDimensions() != dimensions(stored.tensor.shape, stored.rows.size())) {
            throw InputError("{} is damaged: {} is not of the manifest's shape", path,
                             stored.tensor.name);
          }
          read_rows(dataset, stored, range, buffer);
        }
      }
    });
  }
}

FileRecord write_index(const fs::path& folder, const Manifest& manifest) {
  write_hdf5(folder / kIndexFile, kIndexFormat, [&](HighFive::File& file) {
    for (const StoredTensor& tensor : manifest.tensors) {
      HighFive::DataSetCreateProps properties = reproducible_dataset();
      properties.add(VirtualTensor{tensor});
      file.createDataSet<float>(tensor.name,
                                HighFive::DataSpace(dimensions(tensor.shape, tensor.shape.front())),
                                properties);
    }
  });
  return FileRecord::of(folder, kIndexFile);
}

}  // namespace attend
