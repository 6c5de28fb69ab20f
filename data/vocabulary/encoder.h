#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "data/vocabulary/vocabularies.h"

namespace attend {

// Gives the ids of Vocabularies::encode() many times faster, by caching the ids of recent words.
// Each thread needs an Encoder of its own.
class Encoder {
 public:
  explicit Encoder(const Vocabularies& vocabularies);

  void append(std::string_view text, Side side, TokenIds& ids);

 private:
  // A cached word, which fills one cache line.
  struct alignas(64) Word {
    static constexpr size_t kMostPieces = 8;

    uint8_t bytes = 0;      // used in `text`
    uint8_t pieces = 0;     // used in `ids`
    uint8_t segmenter = 0;  // 1 for a target word, unless the vocabulary is joint; else 0
    std::array<char, 29> text{};
    std::array<TokenId, kMostPieces> ids{};
  };
  // Two words whose hashes select the same bucket. A new word enters in the second place and moves
  // to the first if it comes again, so that rare words cannot push out a frequent one.
  using Bucket = std::array<Word, 2>;

  struct Lookup {
    std::string_view word;
    uint8_t segmenter;
    Bucket* bucket;
  };

  // Writes the word's ids from ids[begin] on, and returns where they end.
  size_t put_word(const Lookup& lookup, Side side, TokenIds& ids, size_t begin);

  const Vocabularies& vocabularies_;
  std::vector<Bucket> buckets_;
  std::vector<Lookup> words_;  // of the sentence that is being encoded
};

}  // namespace attend
