#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_set>
#include <vector>

#include "core/packed_batch.h"
#include "core/side.h"
#include "data/align/links.h"
#include "data/prepare/drop_reasons.h"
#include "data/vocabulary/word_list.h"

namespace attend {

inline constexpr int64_t kMaxLengthByDefault = 250;
inline constexpr double kMaxRatioByDefault = 9;

// What the user has said. A rule that is left at its default may not drop most of a corpus.
struct CleaningRules {
  std::optional<int64_t> max_length;  // tokens on a side
  std::optional<double> max_ratio;    // of the longer side to the shorter; 0 is no limit
  bool drop_duplicates = false;
  // Whether to drop pairs that share a sentence with a validation or test set. By default yes.
  std::optional<bool> drop_overlap;
  // Whether to drop what NoiseRules finds. By default yes, unless a fetched corpus says no.
  std::optional<bool> drop_noise;
};

// A training pair after encoding.
struct EncodedPair {
  int64_t line;
  Flaw flaw;
  bool is_held_out;
  // The source's ids include the tag that its text began with, if any.
  BothSides<std::span<const TokenId>> ids;
  SentencePair text;         // without that tag
  BothSides<uint64_t> hash;  // folded_hash() of `text`
  std::optional<Noise> noise;
  TokenLinks links;  // only with --align
};

// `ids` without the tag that they may begin with.
std::span<const TokenId> untagged(std::span<const TokenId> ids, const Vocabularies& vocabularies);

// The tag that the text of a source begins with, as a view into it. `ids` are the text's.
std::string_view tag_in(std::string_view source, std::span<const TokenId> ids,
                        const Vocabularies& vocabularies);

// Neither white space nor the spelling of accents changes this hash. Case and punctuation do.
uint64_t hash_of_words(std::string_view sentence);
inline bool is_exact_copy(const SentencePair& pair) {
  return hash_of_words(pair.source) == hash_of_words(pair.target);
}

// A set of 64-bit hashes in 10 to 20 bytes each. It grows a 256th at a time, so that it never holds
// an old and a new copy of the whole.
class HashSet {
 public:
  bool insert(uint64_t hash);  // false if the hash was already in the set

 private:
  struct Table {
    std::vector<uint64_t> slots = std::vector<uint64_t>(16);  // 0 is free
    size_t used = 0;

    bool insert(uint64_t hash);
  };
  std::array<Table, 256> tables_;
};

// Decides which training pairs to drop. It sees the pairs of all corpora, in their order.
class Cleaner {
 public:
  Cleaner(const CleaningRules& rules, const Vocabularies& vocabularies)
      : rules_(rules),
        vocabularies_(vocabularies),
        is_of_subwords_(is_of_subwords(vocabularies.target())) {}

  void add_evaluation_sentence(uint64_t hash);  // its folded_hash()

  // Returns nothing for a pair that is kept. `tag` is what --tag puts before the source.
  std::optional<DropReason> reason_to_drop(const EncodedPair& pair, std::span<const TokenId> tag);

 private:
  CleaningRules rules_;
  const Vocabularies& vocabularies_;
  bool is_of_subwords_;
  HashSet kept_;
  std::unordered_set<uint64_t> evaluation_sentences_;  // of either side, by hash
};

}  // namespace attend
