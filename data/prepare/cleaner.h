#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_set>
#include <vector>

#include "core/packed_batch.h"
#include "core/side.h"
#include "data/text/sentence_reader.h"

namespace attend {

enum class DropReason {
  kInvalidUtf8,
  kColumns,
  kEmpty,
  kTooLong,
  kRatio,
  kDuplicate,
  kHeldOut,
  kOverlap
};

// As the manifest spells them.
inline constexpr std::array kDropReasons{"invalid_utf8", "columns",   "empty",    "too_long",
                                         "ratio",        "duplicate", "held_out", "overlap"};

struct CleaningRules {
  int64_t max_length = 250;  // tokens on a side
  double max_ratio = 9;      // of the longer side to the shorter; 0 is no limit
  bool drop_duplicates = false;
  bool drop_overlap = false;  // pairs with a sentence of the validation or test set
};

// A training pair after encoding.
struct EncodedPair {
  int64_t line;
  Flaw flaw;
  bool is_held_out;
  BothSides<std::span<const TokenId>> ids;
  BothSides<uint64_t> hash;  // of the ids
  BothSides<int64_t> bytes;  // of the text
};

// A set of 64-bit hashes in 10 to 20 bytes each. It grows a 256th at a time, so that it never holds
// an old and a new copy of the whole.
class HashSet {
 public:
  bool insert(uint64_t hash);  // false if it was there

 private:
  struct Table {
    std::vector<uint64_t> slots = std::vector<uint64_t>(16);  // 0 is free
    size_t used = 0;

    bool insert(uint64_t hash);
  };
  std::array<Table, 256> tables_;
};

// Decides on the pairs of all training corpora, in their order.
class Cleaner {
 public:
  explicit Cleaner(const CleaningRules& rules) : rules_(rules) {}

  void add_evaluation_sentence(std::span<const TokenId> ids);

  std::optional<DropReason> reason_to_drop(const EncodedPair& pair);

 private:
  CleaningRules rules_;
  HashSet kept_;
  std::unordered_set<uint64_t> evaluation_sentences_;  // of either side, by hash
};

}  // namespace attend
