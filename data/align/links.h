#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/side.h"
#include "data/text/word_parts.h"

// Links between the words of a pair, between their parts, or between their tokens.
namespace attend {

using Link = BothSides<int32_t>;  // two places, each counted from 0
using Links = std::vector<Link>;
using PairParts = BothSides<std::vector<WordPart>>;

// For each target token, the place of the source token that it translates, or kNoLink.
using TokenLinks = std::vector<int32_t>;
inline constexpr int32_t kNoLink = -1;

// How much of a target token's attention lies on a source token. Both are places in their segment.
struct AttentionLink {
  int32_t source;
  int32_t target;
  float weight;
};

inline PairParts parts_of_pair(const BothSides<std::string_view>& text,
                               WordBreaks breaks = WordBreaks::kSpacesAndCharacters) {
  return {word_parts(text.source, breaks), word_parts(text.target, breaks)};
}

// The Pharaoh format: "0-0 1-2 2-1". Parsing returns nothing for text of another form.
std::string to_pharaoh(const Links& links);
std::optional<Links> from_pharaoh(std::string_view line);

// Returns the links between the words that hold the linked parts, sorted. Punctuation counts only
// where it is a word by itself: two words are not linked for having a comma after them.
Links links_of_words(const Links& of_parts, const PairParts& parts);

// The bytes of each part, and of each word.
std::vector<Range> bytes_of_parts(std::span<const WordPart> parts);
std::vector<Range> bytes_of_words(std::span<const WordPart> parts);

// Returns the links of tokens for `links` between `units`, which are parts or words. Units and
// tokens are given by their bytes in the same text. A unit's first tokens are linked to the first
// of the other unit, and its last to the last.
TokenLinks links_of_tokens(const Links& links, const BothSides<std::vector<Range>>& units,
                           const BothSides<std::vector<Range>>& tokens);

// The index of the first of the sorted `ranges` that ends after `byte`, or else of the last.
int32_t range_at(std::span<const Range> ranges, int64_t byte);

}  // namespace attend
