#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/config/config.h"
#include "core/data_position.h"
#include "data/dataset.h"
#include "data/stream/epoch_order.h"

// A step is planned for the whole job first, from the stored lengths and the DataConfig alone, and
// only then dealt to ranks and micro-batches. Every rank makes the same plan.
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

// The pairs of one step, over all ranks.
struct GlobalBatch {
  std::vector<int64_t> pairs;           // indices into the corpus
  std::vector<TokenCounts> before{{}};  // before[i]: the tokens of pairs[0 .. i)
  DataPosition start;                   // where this step begins
  DataPosition next;                    // where the next step begins

  void add(int64_t pair, TokenCounts tokens) {
    pairs.push_back(pair);
    before.push_back(before.back() + tokens);
  }
  TokenCounts tokens(Range range) const { return before[range.end] - before[range.begin]; }
};

// Takes pairs in the epoch's shuffled order until one more would put either side over
// `batch_tokens`, but at least one. A batch ends with its epoch, so each pair is seen once in it.
//
// To group by length, each long stretch of that order is sorted and cut into batches, which are
// then shuffled.
class BatchPlanner {
 public:
  BatchPlanner(const Corpus& corpus, DataConfig config)
      : corpus_(corpus), config_(std::move(config)) {}

  // `after` is where the step before ended, and `step` counts from 1.
  GlobalBatch plan(DataPosition after, int64_t step = 1);

 private:
  TokenCounts tokens_of(int64_t pair, int64_t epoch) const;
  void group_stretch(const EpochOrder& order, DataPosition first);

  const Corpus& corpus_;
  DataConfig config_;
  // With group_by_length, the stretch of the epoch's order that was grouped last.
  DataPosition stretch_start_{-1};
  std::vector<int64_t> stretch_;     // its pairs, batch after batch
  std::vector<int64_t> batch_ends_;  // where each of its batches ends, as a place in the epoch
};

// The work of training on a pair of so many tokens, in any unit. It must be above 0.
using PairCost = std::function<double(TokenCounts)>;

inline double count_of_tokens(TokenCounts pair) {
  return static_cast<double>(pair.source + pair.target);
}

// Returns the micro-batches of one rank, as ranges of batch.pairs. A rank may get none, as when
// there are fewer pairs than ranks. Ranks get nearly equal costs, as do a rank's micro-batches.
// Only a micro-batch of a single pair may exceed `micro_batch_tokens`.
std::vector<Range> deal(const GlobalBatch& batch, int64_t rank, int64_t ranks,
                        int64_t micro_batch_tokens, const PairCost& cost = count_of_tokens);

}  // namespace attend
