#pragma once

#include <cstdint>
#include <vector>

#include "data/pair_reader.h"
#include "data/segmenter.h"

namespace attend {

// Learns `size` pieces, or as many as the text yields, from both sides of a seeded sample of at
// most `sample_pairs` pairs. Id 0 is </s>, 1 is <unk>, and the next 256 are the bytes that spell
// any character without a piece of its own.
Segmenter learn_bpe(const std::vector<ParallelFiles>& corpora, int64_t size, int64_t sample_pairs);

}  // namespace attend
