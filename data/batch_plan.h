#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/arithmetic.h"
#include "core/data_position.h"
#include "data/dataset.h"

// An update is planned for the whole job first, from the data, the seed and train.batch_tokens
// alone, and only then dealt to ranks and micro-batches. Every rank makes the same plan.
namespace attend {

// Token counts include each sentence's </s>.
struct TokenCounts {
  int64_t source = 0;
  int64_t target = 0;

  TokenCounts operator+(TokenCounts other) const {
    return {source + other.source, target + other.target};
  }
  TokenCounts operator-(TokenCounts other) const {
    return {source - other.source, target - other.target};
  }
  bool fit_in(int64_t limit) const { return source <= limit && target <= limit; }
};

struct GlobalBatch {
  std::vector<int64_t> pairs;           // of the corpus
  std::vector<TokenCounts> before{{}};  // before[i]: the tokens of pairs[0 .. i)
  DataPosition next;

  TokenCounts tokens(Range range) const { return before[range.end] - before[range.begin]; }
};

// Takes pairs in the epoch's shuffled order until one more would put either side over
// `batch_tokens`, but at least one. A batch ends with its epoch, so each pair is seen once in it.
GlobalBatch plan_batch(const Corpus& corpus, uint64_t seed, int64_t batch_tokens,
                       DataPosition start);

// The micro-batches of one rank, as ranges of batch.pairs: none if there are fewer pairs than
// ranks. Ranks get nearly equal numbers of tokens, as do a rank's micro-batches. Only a lone pair
// may exceed `micro_batch_tokens`.
std::vector<Range> deal(const GlobalBatch& batch, int64_t rank, int64_t ranks,
                        int64_t micro_batch_tokens);

}  // namespace attend
