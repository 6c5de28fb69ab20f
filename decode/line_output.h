#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/vocabulary/vocabularies.h"
#include "decode/beam_search.h"
#include "decode/window.h"

namespace attend {

// One translation of a whole line. Its scores are the sums of its segments'.
struct LineOutput {
  std::string text;
  double score = 0;
  double log_probability = 0;
  bool is_cut = false;  // one of them ran into the length limit
};

// Puts a line together from its `parts` and the hypotheses of its `segments`. After search the
// outputs are the best combinations, with different texts. The n-th sample is made of each
// segment's n-th.
std::vector<LineOutput> join_segments(const LineParts& parts, std::span<const Hypotheses> segments,
                                      const Vocabulary& vocabulary, const TextOptions& options);

// One row of a list, for the line with that number.
std::string list_row(int64_t line, const LineOutput& output);

}  // namespace attend
