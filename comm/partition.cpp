#include "comm/partition.h"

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

}  // namespace

Partition::Partition(const FlatLayout& layout, const Options& options)
    : layout_(layout),
      rank_(options.rank),
      is_sharded_(options.shard_optimizer && options.ranks > 1) {
  for (int rank = 0; rank < options.ranks; ++rank) {
    const Range even = share_of(layout.size(), rank, options.ranks);
    shares_.push_back({rank == 0 ? 0 : shares_.back().end,
                       nearest_cut(layout, even.end, options.whole_matrices)});
  }
}

std::vector<Range> Partition::shares_within(Range range) const {
  std::vector<Range> parts = shares_;
  for (Range& part : parts) part = overlap(part, range).relative_to(range.begin);
  return parts;
}

}  // namespace attend
