#include "data/prepare/cleaner.h"

#include <algorithm>
#include <utility>

#include "core/base/hash.h"
#include "core/base/random.h"

namespace attend {

bool HashSet::Table::insert(uint64_t hash) {
  const size_t mask = slots.size() - 1;
  size_t at = hash & mask;
  while (slots[at] != 0 && slots[at] != hash) at = (at + 1) & mask;
  if (slots[at] == hash) return false;
  slots[at] = hash;
  ++used;
  return true;
}

bool HashSet::insert(uint64_t hash) {
  Table& table = tables_[hash >> 56];
  if (5 * table.used >= 4 * table.slots.size()) {
    const Table old = std::exchange(table, {std::vector<uint64_t>(2 * table.slots.size())});
    for (const uint64_t known : old.slots) {
      if (known != 0) table.insert(known);
    }
  }
  return table.insert(std::max<uint64_t>(hash, 1));
}

void Cleaner::add_evaluation_sentence(std::span<const TokenId> ids) {
  if (rules_.drop_overlap) evaluation_sentences_.insert(hash64(ids));
}

std::optional<DropReason> Cleaner::reason_to_drop(const EncodedPair& pair) {
  if (pair.flaw == Flaw::kInvalidUtf8) return DropReason::kInvalidUtf8;
  if (pair.flaw == Flaw::kColumns) return DropReason::kColumns;
  if (pair.flaw == Flaw::kOverlong) return DropReason::kTooLong;
  if (pair.is_held_out) return DropReason::kHeldOut;
  const auto [shorter, longer] =
      std::minmax({std::ssize(pair.ids.source), std::ssize(pair.ids.target)});
  if (shorter == 0) return DropReason::kEmpty;
  if (longer > rules_.max_length) return DropReason::kTooLong;
  if (rules_.max_ratio > 0 && longer > rules_.max_ratio * shorter) return DropReason::kRatio;
  if (evaluation_sentences_.contains(pair.hash.source) ||
      evaluation_sentences_.contains(pair.hash.target)) {
    return DropReason::kOverlap;
  }
  if (rules_.drop_duplicates && !kept_.insert(mix64(pair.hash.source) ^ pair.hash.target)) {
    return DropReason::kDuplicate;
  }
  return {};
}

}  // namespace attend
