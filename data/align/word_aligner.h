#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>
#include <vector>

#include "core/side.h"
#include "data/align/hmm.h"
#include "data/align/links.h"

namespace attend {

using KeyedPair = BothSides<std::vector<uint32_t>>;  // WordPart::key of each part

KeyedPair keys_of(const PairParts& pair);

// Finds the words that translate each other. It has a hidden Markov model for each direction, and
// trains both on the links on which they agree (Liang et al. 2006). Safe to use from several
// threads.
class WordAligner {
 public:
  static constexpr int64_t kMostParts = 1000;  // a pair with a longer side gets no links

  struct Effort {
    int full_rounds;  // over all pairs, after a few rounds over growing parts of them
    int64_t threads;  // which change no bit of the result
  };
  WordAligner(std::span<const KeyedPair> pairs, Effort effort);

  // The links between parts whose probability, as the mean of both directions, is at least
  // `least_probability`. They are sorted. `learned_source` is the side of `pair` that has the
  // language of the sources that the aligner has learned from.
  Links align(const KeyedPair& pair, float least_probability = 0.5,
              Side learned_source = Side::kSource) const;

 private:
  struct Counts;
  struct WordCounts {
    float uses = 0;
    float linked = 0;  // of those uses
  };

  // For each side, [its parts, the other side's parts]. Null for a pair that gets no links. The
  // result lasts until this thread's next call.
  const BothSides<Emissions>* posteriors_of(const KeyedPair& pair) const;
  void count(const KeyedPair& pair, Counts& counts) const;
  void estimate(const Counts& counts);

  boost::unordered_flat_map<uint64_t, float> links_;  // counts, by source key << 32 | target key
  BothSides<boost::unordered_flat_map<uint32_t, WordCounts>> words_;
  BothSides<float> all_uses_;
  BothSides<Jumps> jumps_;  // of the model that observes that side
};

}  // namespace attend
