#pragma once

#include <span>
#include <vector>

#include "data/prepare/parallel_text.h"

namespace attend {

struct HeldOutPairs {
  std::vector<TaggedPair> validation;  // each with the tag of its corpus
  std::vector<TaggedPair> test;
};

// Takes a validation and a test set of those sizes out of the corpora. Later readings of the
// corpora mark these pairs, and any copies of them, as held out.
//
// The chosen pairs are those whose sources have the lowest hashes. So no source is taken twice, and
// the choice depends neither on the order of the pairs nor on the form of the files.
HeldOutPairs hold_out(std::span<ParallelText> corpora, int64_t validation_pairs,
                      int64_t test_pairs);

}  // namespace attend
