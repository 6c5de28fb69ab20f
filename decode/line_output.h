#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/vocabulary/vocabularies.h"
#include "decode/beam_search.h"
#include "decode/window.h"

namespace attend {

// One translation of a whole line. Its scores are sums over the line's segments.
struct LineOutput {
  std::string text;
  double score = 0;
  double log_probability = 0;
  bool is_cut = false;               // a segment ran into the max decoding length
  bool lacks_term = false;           // of the glossary, in any form
  std::vector<int32_t> choices;      // for each part of the line, the index of its hypothesis
  std::optional<std::string> links;  // in the Pharaoh format, with --alignments
};

// What the model has made of one LinePart. Both are empty for a part that is copied.
struct SegmentResult {
  std::span<const TokenId> source;
  std::span<const Hypothesis> hypotheses;
};

// The text of one segment's tokens, and the white space that goes between `text` and the next.
std::string text_of(std::span<const TokenId> tokens, const Vocabulary& vocabulary,
                    const TextOptions& options);
std::string_view gap_after(std::string_view text, const Vocabulary& vocabulary,
                           const TextOptions& options);

// Returns a line's translations, put together from its `parts` and the result of each
// part in `segments`. After beam search they are the best combinations of the segments' hypotheses,
// with different texts. After sampling, the n-th translation is made of each segment's n-th sample.
std::vector<LineOutput> join_segments(std::span<const LinePart> parts,
                                      std::span<const SegmentResult> segments,
                                      const Vocabulary& vocabulary, const TextOptions& options);

// The text, and after a tab any links.
std::string plain_row(const LineOutput& output);
// One row of an n-best list: line number, score, log-probability and text, with tabs between them.
std::string list_row(int64_t line, const LineOutput& output);

}  // namespace attend
