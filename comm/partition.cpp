#include "comm/partition.h"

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

}  // namespace

Partition::Partition(const FlatLayout& layout, const Options& options)
    : layout_(layout),
      rank_(options.rank),
      is_sharded_(options.shard_optimizer && options.ranks > 1) {
  // A rule that needs matrices whole multiplies them, which costs far more than Adam's arithmetic.
  const int64_t matrix_cost = is_sharded_ && options.whole_matrices ? 16 : 1;
  for (int rank = 0; rank < options.ranks; ++rank) {
    const int64_t end = offset_after_share(layout, matrix_cost, rank + 1, options.ranks);
    shares_.push_back(
        {rank == 0 ? 0 : shares_.back().end, nearest_cut(layout, end, options.whole_matrices)});
  }
  shares_.back().end = layout.size();  // frozen tensors are no work, but someone must save them
}

std::vector<Range> Partition::shares_within(Range range) const {
  std::vector<Range> parts = shares_;
  for (Range& part : parts) part = overlap(part, range).relative_to(range.begin);
  return parts;
}

}  // namespace attend
