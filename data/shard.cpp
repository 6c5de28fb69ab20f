#include "data/shard.h"

#include <array>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/hdf5.h"

namespace attend {
namespace {

constexpr FileFormat kShardFormat{"attend-tokens", 1};
constexpr const char* kLinksArray = "target_links";

std::string dataset_name(Side side, std::string_view array) {
  return fmt::format("{}_{}", name_of(side), array);
}

template <class Stored>
void write_array(HighFive::File& output, const std::string& name,
                 const std::vector<int32_t>& values) {
  auto dataset = output.createDataSet<Stored>(name, HighFive::DataSpace(values.size()),
                                              reproducible_dataset());
  if (!values.empty()) dataset.write_raw(values.data());  // HDF5 converts to Stored
}

template <class T>
bool holds(const HighFive::DataSet& dataset) {
  return dataset.getDataType() == HighFive::create_datatype<T>();
}

// The values of `dataset`, where they lie in the mapped file.
template <class T>
std::span<const T> in_place(const HighFive::DataSet& dataset, std::span<const std::byte> mapped,
                            const fs::path& file) {
  const size_t count = dataset.getElementCount();
  if (count == 0) return {};  // HDF5 gives it no place
  const haddr_t offset = H5Dget_offset(dataset.getId());
  if (!holds<T>(dataset) || offset > mapped.size() || offset % alignof(T) != 0 ||
      count > (mapped.size() - offset) / sizeof(T)) {
    throw InputError("{} is damaged: {} is not a contiguous array of {}-bit integers", file,
                     dataset.getPath(), 8 * sizeof(T));
  }
  return {reinterpret_cast<const T*>(mapped.data() + offset), count};
}

template <class Id>
TokenIds widen(const void* ids, Range range) {
  const auto* all = static_cast<const Id*>(ids);
  return TokenIds(all + range.begin, all + range.end);
}

}  // namespace

void write_shard(const fs::path& file, const BothSides<PackedSentences>& pairs,
                 int64_t vocabulary_size, const TokenLinks& links) {
  const auto write_ids =
      vocabulary_size - 1 <= UINT16_MAX ? write_array<uint16_t> : write_array<uint32_t>;
  write_hdf5(file, kShardFormat, [&](HighFive::File& output) {
    for (const Side side : kSides) {
      write_array<int32_t>(output, dataset_name(side, "offsets"), pairs[side].offsets);
      write_ids(output, dataset_name(side, "ids"), pairs[side].tokens);
    }
    if (!links.empty()) write_array<int16_t>(output, kLinksArray, links);  // HDF5 clamps
  });
}

Shard::Shard(const fs::path& file) : file_(file) {
  read_hdf5(file, kShardFormat, [&](const HighFive::File& input) {
    const auto mapped = file_.bytes();
    for (const Side side : kSides) {
      const auto offsets =
          in_place<int32_t>(input.getDataSet(dataset_name(side, "offsets")), mapped, file);
      const HighFive::DataSet ids = input.getDataSet(dataset_name(side, "ids"));
      if (side == Side::kSource) pairs_ = std::ssize(offsets) - 1;
      if (offsets.empty() || std::ssize(offsets) != pairs_ + 1 ||
          std::cmp_not_equal(offsets.back(), ids.getElementCount())) {
        throw InputError("{} is damaged: its {} offsets do not fit its ids", file, name_of(side));
      }
      if (holds<uint32_t>(ids)) {
        sides_[side] = {offsets.data(), in_place<uint32_t>(ids, mapped, file).data(), true};
      } else {
        sides_[side] = {offsets.data(), in_place<uint16_t>(ids, mapped, file).data(), false};
      }
    }
    if (!input.exist(kLinksArray)) return;
    links_ = in_place<int16_t>(input.getDataSet(kLinksArray), mapped, file);
    if (std::ssize(links_) != sides_.target.offsets[pairs_])
      throw InputError("{} is damaged: its links do not fit its target ids", file);
  });
}

Range Shard::ids_of(int64_t pair, Side side) const {
  const int32_t* offsets = sides_[side].offsets;
  const auto [begin, end, all] =
      file_.read([&] { return std::array{offsets[pair], offsets[pair + 1], offsets[pairs_]}; });
  if (begin < 0 || end < begin || end > all) {
    throw InputError("{} is damaged: its {} offsets do not fit its ids", file_.path(),
                     name_of(side));
  }
  return {begin, end};
}

int32_t Shard::length(int64_t pair, Side side) const {
  return static_cast<int32_t>(ids_of(pair, side).size());
}

std::optional<TokenLinks> Shard::links(int64_t pair) const {
  if (links_.empty()) return {};
  const Range range = ids_of(pair, Side::kTarget);
  TokenLinks links = file_.read([&] { return widen<int16_t>(links_.data(), range); });
  const int32_t sources = length(pair, Side::kSource);
  if (std::ranges::any_of(links, [&](int32_t link) { return link < kNoLink || link >= sources; }))
    throw InputError("{} is damaged: a link leads out of its source", file_.path());
  return links;
}

TokenIds Shard::sentence(int64_t pair, Side side) const {
  const Range range = ids_of(pair, side);
  const StoredSide& stored = sides_[side];
  return file_.read([&] {
    return stored.has_wide_ids ? widen<uint32_t>(stored.ids, range)
                               : widen<uint16_t>(stored.ids, range);
  });
}

}  // namespace attend
