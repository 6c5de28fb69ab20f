#include "comm/partition.h"

#include <algorithm>
#include <ranges>

namespace attend {
namespace {

// The place nearest to `offset` at which the flat buffer may be cut.
int64_t nearest_cut(const FlatLayout& layout, int64_t offset, bool whole_matrices) {
  for (const FlatLayout::Entry& entry : layout.entries()) {
    if (offset >= entry.offset + entry.elements()) continue;
    if (offset <= entry.offset) return entry.offset;
    const bool stays_whole = entry.role == ParameterRole::kVector ||
                             (entry.role == ParameterRole::kMatrix && whole_matrices);
    const int64_t unit = stays_whole ? entry.elements() : entry.row_size();
    return entry.offset + (offset - entry.offset + unit / 2) / unit * unit;
  }
  return layout.size();
}

// The offset below which lie `part` of `parts` of the cost, where a matrix's elements count
// `matrix_cost` times.
int64_t offset_after_share(const FlatLayout& layout, int64_t matrix_cost, int part, int parts) {
  auto matrices = layout.entries() | std::views::filter([&](const FlatLayout::Entry& entry) {
                    return entry.role == ParameterRole::kMatrix && !layout.is_frozen(entry);
                  });
  int64_t total = layout.trainable().size();
  for (const auto& matrix : matrices) total += (matrix_cost - 1) * matrix.elements();
  int64_t offset = total * part / parts;  // less the surcharge of the matrices before it
  for (const auto& matrix : matrices) {
    const int64_t before =
        std::clamp<int64_t>((offset - matrix.offset) / matrix_cost, 0, matrix.elements());
    offset -= (matrix_cost - 1) * before;
    if (before < matrix.elements()) break;
  }
  return offset;
}

// Cut from the end, which backward completes first. So the small remainder is the last to travel.
std::vector<Range> buckets_of(const FlatLayout& layout, int64_t bucket_size, bool is_sharded) {
  const std::vector<FlatLayout::Entry>& entries = layout.entries();
  std::vector<Range> buckets;
  int64_t end = layout.trainable().end;
  for (int64_t i = std::ssize(entries) - 1; i >= 0; --i) {
    const bool follows_table = i > 0 && entries[i - 1].role == ParameterRole::kEmbedding;
    const bool starts_bucket =
        i == 0 || (is_sharded ? follows_table || entries[i].role != entries[i - 1].role
                              : follows_table && i == 1);
    if (!starts_bucket) continue;
    const bool stays_whole = entries[i].role == ParameterRole::kEmbedding && (is_sharded || i == 0);
    for (; end > entries[i].offset; end = buckets.back().begin) {
      buckets.push_back({std::max(stays_whole ? 0 : end - bucket_size, entries[i].offset), end});
    }
  }
  std::ranges::reverse(buckets);
  return buckets;
}

}  // namespace

Partition::Partition(const FlatLayout& layout, const Options& options)
    : layout_(layout),
      rank_(options.rank),
      is_sharded_(options.shard_optimizer && options.ranks > 1),
      has_equal_parts_(is_sharded_ && options.cuts == Cuts::kAnywhere) {
  // A ring all-reduce too cuts a bucket into a chunk for each rank, and these are then aligned.
  buckets_ = buckets_of(
      layout, round_up(options.bucket_floats, FlatLayout::kAlignment * options.ranks), is_sharded_);
  const bool whole_matrices = options.cuts == Cuts::kBetweenMatrices;
  // A rule that needs matrices whole multiplies them, which costs far more than Adam's arithmetic.
  const int64_t matrix_cost = is_sharded_ && whole_matrices ? 16 : 1;
  for (int rank = 0; rank < options.ranks; ++rank) {
    const int64_t end = offset_after_share(layout, matrix_cost, rank + 1, options.ranks);
    shares_.push_back(
        {rank == 0 ? 0 : shares_.back().end, nearest_cut(layout, end, whole_matrices)});
  }
  shares_.back().end = layout.size();  // frozen tensors are no work, but someone must save them
}

std::vector<Range> Partition::shares_within(Range range) const {
  std::vector<Range> parts = shares_;
  for (Range& part : parts) part = overlap(part, range).relative_to(range.begin);
  return parts;
}

std::vector<Range> Partition::parts_of(Range bucket) const {
  std::vector<Range> parts = shares_within(bucket);
  for (int64_t rank = 0; has_equal_parts_ && rank < std::ssize(parts); ++rank) {
    parts[rank] = share_of(bucket.size(), rank, std::ssize(parts));
  }
  return parts;
}

Range Partition::own_part_of(Range bucket) const {
  return is_sharded_ ? parts_of(bucket)[rank_].relative_to(-bucket.begin) : bucket;
}

std::vector<Range> Partition::optimizer_ranges() const {
  std::vector<Range> ranges;
  for (const Range bucket : buckets_) {
    const Range own = own_part_of(bucket);
    if (own.empty()) continue;
    if (ranges.empty() || ranges.back().end != own.begin) ranges.push_back(own);
    ranges.back().end = own.end;
  }
  return ranges;
}

}  // namespace attend
