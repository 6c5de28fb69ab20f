#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/hash.h"
#include "core/base/random.h"
#include "core/packed_batch.h"
#include "data/verbatim/marked_line.h"

namespace attend {

// The input is read in windows of this many lines, or segments if those are more. Batches are made
// within a window, whatever the number of ranks, so neither the ranks nor a resume change a bit of
// the output. After a kill, every two ranks redo at most one window.
inline constexpr int64_t kLinesOfWindow = 4000;

// How much of the input has been read.
struct InputPosition {
  int64_t lines = 0;
  int64_t segments = 0;  // a segment's number seeds its samples
  uint64_t hash = 0;     // of all lines that have been read

  void add_to_hash(std::string_view text) { hash = mix64(hash) ^ hash64(text); }
};

// A stretch of a line's plain text that is translated at once, or else is copied.
struct LinePart {
  Range bytes;
  size_t run;                         // the index of its TextRun
  std::optional<std::string> copied;  // its output, if the model does not get it
  std::string recased;                // what the model gets instead, if that is in another case
  // The translations of the glossary's terms in it. With such, it is translated both without hints
  // and with them, as two segments, unless several hypotheses are asked for.
  std::vector<std::string> terms;
  size_t segments = 0;
};

// All that is needed to make a line's output of its segments' translations.
struct LinePlan {
  std::string line;             // as it was read
  int64_t text_offset;          // where in the line the text begins, after any tag such as >>fr<<
  MarkedLine marked;            // of that text
  std::vector<LinePart> parts;  // a blank line has none
};

// Consecutive lines of the input, cut into the segments that the model translates.
struct Window {
  InputPosition begin;
  InputPosition end;
  std::vector<TokenIds> segments;
  // For each segment, the translation to be scored, or else the prefix that its output must begin
  // with. Empty when translating without --prefix.
  std::vector<TokenIds> targets;
  std::vector<bool> is_aligned;  // when translating: whether a segment's hypotheses need links

  // The members from here on are not sent to the other ranks.
  std::vector<LinePlan> lines;             // when translating
  std::vector<std::string> target_texts;   // the translations to score, or the references
  std::vector<bool> is_too_long_to_score;  // [segments]; such a segment is left empty
  std::optional<double> fraction_read;     // of the input, at the window's end
  bool is_last = false;

  bool is_full() const {
    return std::max(std::ssize(lines), std::ssize(segments)) >= kLinesOfWindow;
  }
};

}  // namespace attend
