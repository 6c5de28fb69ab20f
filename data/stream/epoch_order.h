#pragma once

#include <span>
#include <vector>

#include "core/base/random.h"
#include "data/corpus.h"

namespace attend {

// The pairs of one epoch, shuffled. It holds each part of the corpus as often as its weight says: a
// weight of 2.5 is all pairs twice, and a sample of half of them that is drawn anew each epoch. If
// `weights` is empty, all weights are 1.
class EpochOrder {
 public:
  EpochOrder(const Corpus& corpus, std::span<const double> weights, uint64_t seed, int64_t epoch);

  int64_t size() const { return size_; }
  int64_t operator[](int64_t place) const;  // the corpus's index of the pair at that place

 private:
  struct Part {
    int64_t first_pair;
    int64_t pairs;
    int64_t draws;  // pairs times weight
    Permutation sample;
  };
  std::vector<Part> parts_;
  int64_t size_;
  Permutation shuffle_;
};

// The size() of an EpochOrder with these weights.
int64_t pairs_per_epoch(const Corpus& corpus, std::span<const double> weights);

}  // namespace attend
