#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>
#include <vector>

#include "core/side.h"
#include "data/noise/words.h"

namespace attend {

// For each word of each side: log p(word | the other side) − log p(word). It is positive for a word
// that the other side explains, negative for one that it should explain and does not, and near 0
// for a word of which the model knows little.
using WordEvidence = BothSides<std::vector<float>>;

using StemPair = BothSides<std::vector<uint32_t>>;  // Word::stem of each word

StemPair stems_of(const BothSides<ScannedSentence>& pair);

// A model of which words translate each other, in both directions. It is IBM Model 2 with a fixed
// prior for the diagonal, and counts a link as far as both directions agree on it (after Liang et
// al. 2006). Safe to use from several threads.
class Lexicon {
 public:
  Lexicon() = default;
  explicit Lexicon(std::span<const StemPair> pairs);

  void explain(const StemPair& pair, WordEvidence& evidence) const;

 private:
  struct Stem {
    float uses = 0;
    float unlinked_share = 1;  // of its uses
  };
  // Of a source and a target stem.
  struct Link {
    float lift = 0;  // p(target | source) / p(target), which is the same the other way round
    mutable float count = 0;  // expected, in the round of learning that is under way
  };
  struct Grid;

  void fill(const StemPair& pair, Grid& grid) const;
  void count_neighbours(const StemPair& pair);
  void count_links(const StemPair& pair, Grid& grid);
  void estimate(float discount);

  BothSides<boost::unordered_flat_map<uint32_t, Stem>> stems_;
  boost::unordered_flat_map<uint64_t, Link> links_;  // by source stem << 32 | target stem
  float words_ = 1;                                  // on a side: the mean of the two
};

}  // namespace attend
