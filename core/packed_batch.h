#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/base/arithmetic.h"

namespace attend {

using TokenId = int32_t;
using TokenIds = std::vector<TokenId>;

// As a decoder input, stands for the zero vector that the decoder starts from. As a target, marks
// a row that counts for nothing in the loss.
inline constexpr TokenId kNoToken = -1;

// Sentences laid end to end, without padding.
struct PackedSentences {
  std::vector<TokenId> tokens;
  std::vector<int32_t> offsets{0};  // sentence i is tokens[offsets[i] .. offsets[i + 1])

  // Appends `sentence` followed by `end`.
  void add(std::span<const TokenId> sentence, TokenId end);

  int64_t sentences() const { return std::ssize(offsets) - 1; }
  int64_t size() const { return std::ssize(tokens); }
  int32_t length(int64_t sentence) const { return offsets[sentence + 1] - offsets[sentence]; }
  int32_t longest() const;
};

struct BatchShape {
  int64_t sentences;
  int64_t source_tokens;
  int64_t target_tokens;
  int64_t longest;  // no sentence of either side has more tokens

  auto operator<=>(const BatchShape&) const = default;
};

// By name, a number for each target token, such as a weight or the aligned source position. A
// transform writes them, and a loss term reads them.
using SideArrays = std::map<std::string, std::vector<float>>;

// Sentence pairs, each side ending in </s>.
struct PackedBatch {
  PackedSentences source;
  PackedSentences target;
  // Where the first tokens stand in the step's global batch. Dropout is keyed by that place, so
  // it does not matter which rank or micro-batch a sentence lands in.
  int64_t first_source_token = 0;
  int64_t first_target_token = 0;

  SideArrays side_arrays;

  BatchShape shape() const;
  // The pairs in that range, at their places in the global batch.
  PackedBatch part(Range pairs) const;
};

}  // namespace attend
