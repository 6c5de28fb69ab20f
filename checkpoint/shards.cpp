#include "checkpoint/shards.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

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

// A slice of a shard, and where it lies in the flat buffer.
struct PlacedSlice {
  std::string name;
  std::vector<size_t> dimensions;
  Range flat;
};

std::vector<PlacedSlice> slices_of_shard(const Manifest& manifest, const FlatLayout& layout,
                                         int64_t shard) {
  std::vector<PlacedSlice> placed;
  for (const auto& [name, shape, slices] : manifest.tensors) {
    for (const RowSlice& slice : slices) {
      if (slice.shard != shard) continue;
      const FlatLayout::Entry& entry = layout.at(name);
      if (entry.shape != shape || slice.rows.begin < 0 || slice.rows.end > shape.front()) {
        throw InputError("{} is stored as {}, but the model needs {}", name, shape, entry.shape);
      }
      const int64_t width = entry.elements() / shape.front();
      placed.push_back(
          {name,
           dimensions(shape, slice.rows.size()),
           {entry.offset + slice.rows.begin * width, entry.offset + slice.rows.end * width}});
    }
  }
  return placed;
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

std::vector<StoredTensor> cut_into_shards(const FlatLayout& layout, int64_t shards) {
  const int64_t share = ceil_div(layout.parameters(), shards);
  std::vector<StoredTensor> tensors;
  int64_t before = 0;  // elements; a row belongs to the shard of its first
  for (const FlatLayout::Entry& entry : layout.entries()) {
    StoredTensor& tensor = tensors.emplace_back(entry.name, entry.shape);
    const int64_t rows = entry.shape.front();
    const int64_t width = entry.elements() / rows;
    for (int64_t row = 0; row < rows; row = tensor.slices.back().rows.end) {
      const int64_t shard = (before + row * width) / share;
      tensor.slices.push_back(
          {shard, {row, std::min(rows, ceil_div((shard + 1) * share - before, width))}});
    }
    before += entry.elements();
  }
  return tensors;
}

Range extent_of_shard(const Manifest& manifest, const FlatLayout& layout, int64_t shard) {
  const std::vector<PlacedSlice> slices = slices_of_shard(manifest, layout, shard);
  return slices.empty() ? Range{} : Range{slices.front().flat.begin, slices.back().flat.end};
}

FileRecord write_shard(const fs::path& folder, const Manifest& manifest, const FlatLayout& layout,
                       int64_t shard, const std::vector<const float*>& extents) {
  const std::vector<PlacedSlice> slices = slices_of_shard(manifest, layout, shard);
  const auto write = [&](HighFive::File& file) {
    for (size_t slot = 0; slot < manifest.slots.size(); ++slot) {
      HighFive::Group group = file.createGroup(manifest.slots[slot], reproducible_group());
      for (const auto& [name, sizes, flat] : slices) {
        group.createDataSet<float>(name, HighFive::DataSpace(sizes), reproducible_dataset())
            .write_raw(extents[slot] + (flat.begin - slices.front().flat.begin));
      }
    }
  };
  const size_t bytes =
      extents.size() * extent_of_shard(manifest, layout, shard).size() * sizeof(float);
  write_hdf5(folder / shard_file(shard), kShardFormat, write, bytes);
  return FileRecord::of(folder, shard_file(shard));
}

void read_shard(const fs::path& folder, const Manifest& manifest, const FlatLayout& layout,
                int64_t shard, const std::map<std::string, float*>& slots) {
  if (manifest.tensors.size() != layout.entries().size()) {
    throw InputError("{} holds {} tensors, but the model needs {}", folder, manifest.tensors.size(),
                     layout.entries().size());
  }
  const fs::path path = folder / manifest.shards.at(shard).name;
  manifest.shards.at(shard).check_content(folder);
  const std::vector<PlacedSlice> slices = slices_of_shard(manifest, layout, shard);
  read_hdf5(path, kShardFormat, [&](const HighFive::File& file) {
    for (const auto& [slot, buffer] : slots) {
      const HighFive::Group group = file.getGroup(slot);
      for (const auto& [name, sizes, flat] : slices) {
        const HighFive::DataSet dataset = group.getDataSet(name);
        if (dataset.getDimensions() != sizes) {
          throw InputError("{} is damaged: {} is not of the manifest's shape", path, name);
        }
        dataset.read_raw(buffer + flat.begin);
      }
    }
  });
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
