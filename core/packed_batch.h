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

// Sentences laid end to end, without padding: the "varlen" layout.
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

// The sizes of a PackedBatch. Token counts include each sentence's </s>.
struct BatchShape {
  int64_t sentences;
  int64_t source_tokens;
  int64_t target_tokens;
  int64_t longest;  // no sentence of either side has more tokens

  auto operator<=>(const BatchShape&) const = default;
};

// Named arrays with one number for each target token, such as a weight or the aligned source
// position. A Transform writes an array, and a loss term reads it.
using SideArrays = std::map<std::string, std::vector<float>>;
// The side array of guided alignment: 1 + the place in its sentence of the source token that a
// target token translates, or 0 for a token without a link.
inline constexpr const char* kAlignmentArray = "alignment";

// Sentence pairs, each side ending in </s>.
struct PackedBatch {
  PackedSentences source;
  PackedSentences target;
  // The index of each side's first token in the step's global batch. Dropout is keyed by a token's
  // index there, so it does not matter which rank or micro-batch a sentence lands in.
  int64_t first_source_token = 0;
  int64_t first_target_token = 0;

  SideArrays side_arrays;

  BatchShape shape() const;
  // Returns a batch of only those pairs. Its tokens keep their indices in the global batch.
  PackedBatch part(Range pairs) const;
};

}  // namespace attend
