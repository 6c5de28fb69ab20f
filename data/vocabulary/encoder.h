#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "data/vocabulary/vocabularies.h"

namespace attend {

// Gives the ids of Vocabulary::encode many times faster, by remembering those of recent words. One
// for each thread.
class Encoder {
 public:
  explicit Encoder(const Vocabularies& vocabularies);

  void append(std::string_view text, Side side, TokenIds& ids);

 private:
  // One cache line.
  struct alignas(64) Word {
    uint8_t bytes = 0;
    uint8_t pieces = 0;
    uint8_t segmenter = 0;
    std::array<char, 29> text{};
    std::array<TokenId, 8> ids{};
  };
  // The words whose hashes meet here. A new one must come again to get the first place, so that
  // rare words cannot push out a frequent one.
  using Bucket = std::array<Word, 2>;

  void append_word(std::string_view word, Side side, TokenIds& ids);

  const Vocabularies& vocabularies_;
  std::vector<Bucket> buckets_;
};

}  // namespace attend
