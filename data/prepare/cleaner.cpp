#include "data/prepare/cleaner.h"

#include <algorithm>
#include <utility>

#include "core/base/hash.h"
#include "core/base/random.h"
#include "core/base/utf8.h"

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

std::span<const TokenId> untagged(std::span<const TokenId> ids, const Vocabularies& vocabularies) {
  return ids.subspan(!ids.empty() && vocabularies.is_tag(ids.front()) ? 1 : 0);
}

std::string_view tag_in(std::string_view source, std::span<const TokenId> ids,
                        const Vocabularies& vocabularies) {
  if (!vocabularies.has_tags() || ids.empty() || !vocabularies.is_tag(ids.front())) return {};
  const std::string_view piece = vocabularies.source().piece(ids.front());
  const size_t begin = source.find(piece);
  return begin == std::string_view::npos ? std::string_view() : source.substr(begin, piece.size());
}

uint64_t hash_of_words(std::string_view sentence) {
  uint64_t hash = 0;
  for_each_word(composed(sentence),
                [&](std::string_view word) { hash = mix64(hash) ^ hash64(word); });
  return hash;
}

void Cleaner::add_evaluation_sentence(uint64_t hash) {
  if (rules_.drop_overlap.value_or(true)) evaluation_sentences_.insert(hash);
}

std::optional<DropReason> Cleaner::reason_to_drop(const EncodedPair& pair,
                                                  std::span<const TokenId> tag) {
  if (pair.flaw != Flaw::kNone) return drop_reason_for(pair.flaw);
  if (pair.is_held_out) return DropReason::kHeldOut;
  const std::span source = untagged(pair.ids.source, vocabularies_);
  const auto [shorter, longer] = std::minmax({std::ssize(source), std::ssize(pair.ids.target)});
  if (shorter == 0) return DropReason::kEmpty;
  if (longer > rules_.max_length.value_or(kMaxLengthByDefault)) return DropReason::kTooLong;
  const double max_ratio = rules_.max_ratio.value_or(kMaxRatioByDefault);
  if (max_ratio > 0 && longer > max_ratio * shorter) return DropReason::kRatio;
  if (pair.noise) return drop_reason_for(*pair.noise);
  // It would teach the model to write <unk>, which only a vocabulary of words is meant to.
  if (is_of_subwords_ &&
      std::ranges::count(pair.ids.target, vocabularies_.target().unknown_id()) > 0) {
    return DropReason::kUnknown;
  }
  if (evaluation_sentences_.contains(pair.hash.source) ||
      evaluation_sentences_.contains(pair.hash.target)) {
    return DropReason::kOverlap;
  }
  if (!rules_.drop_duplicates) return {};
  uint64_t hash = mix64(pair.hash.source) ^ pair.hash.target;
  const std::span own_tag = pair.ids.source.first(pair.ids.source.size() - source.size());
  for (const std::span tags : {tag, own_tag}) {
    for (const TokenId id : tags) hash = mix64(hash) ^ static_cast<uint64_t>(id);
  }
  return kept_.insert(hash) ? std::nullopt : std::optional(DropReason::kDuplicate);
}

}  // namespace attend
