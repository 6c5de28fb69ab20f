#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "data/align/links.h"

namespace attend {

// A WordPart of a translation, and what it translates.
struct OutputWord {
  struct Source {
    Range bytes;  // a WordPart of the line's plain text
    float weight;
  };

  std::string gap;  // the white space before it
  std::string text;
  std::vector<Source> sources;  // their weights sum to about 1; empty if nothing was aligned
  Range segment;                // the bytes of the plain text that its segment translates
  bool is_mark = false;
  bool is_verbatim = false;  // it is the line's own text, back in the place of a stand-in

  // The weight of the sources that overlap those bytes.
  float weight_in(Range bytes) const;
};

using OutputWords = std::vector<OutputWord>;

// Cuts the translation of a segment into words, without sources.
OutputWords words_of(std::string_view translation, Range segment);

// The next word takes over the gap, unless it is a mark.
void erase_words(OutputWords& words, Range places);

// For a segment that was copied: each word's source is itself.
void link_to_themselves(OutputWords& words, std::string_view plain);

// `tokens` are the bytes of the segment's tokens, in its source and in its `translation`.
void link_by_attention(OutputWords& words, std::string_view plain, std::string_view translation,
                       const BothSides<std::vector<Range>>& tokens,
                       std::span<const AttentionLink> links);

// Returns the place between two of the `words`, from 0 to their number, that best divides those
// whose source lies before `byte` from the others. It must pass `is_allowed`.
std::optional<int64_t> best_cut(std::span<const OutputWord> words, int64_t byte,
                                const std::function<bool(int64_t)>& is_allowed);

}  // namespace attend
