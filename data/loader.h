#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "core/packed_batch.h"
#include "data/batch_plan.h"

namespace attend {

// One rank's part of one step.
struct RankBatch {
  std::vector<PackedBatch> micro_batches;  // may be none
  TokenCounts global_tokens;
  DataPosition next;
  // By token: whether the step holds it, on any rank. Empty where that is not worth knowing: on
  // one rank, or if most are held.
  std::vector<bool> holds_token;
};

// Plans, deals and packs steps on a thread of its own, a few ahead of the training.
class Loader {
 public:
  struct Options {
    PlanOptions plan;
    int64_t micro_batch_tokens;
    int64_t rank;
    int64_t ranks;
    PairCost cost = count_of_tokens;
  };

  Loader(const Dataset& data, const Options& options, DataPosition start);

  RankBatch next();

  // The shapes of a few hundred micro-batches from the start of `epoch` on, from several ranks. The
  // result is the same on all of them.
  static std::vector<BatchShape> sample_shapes(const Corpus& corpus, const Options& options,
                                               int64_t epoch);

 private:
  RankBatch load_next();
  std::vector<bool> tokens_held(const GlobalBatch& batch) const;
  void prefetch(const std::stop_token& stop);

  const Dataset& data_;
  Options options_;
  BatchPlanner planner_;  // the thread's, as is the next
  DataPosition position_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::future<RankBatch>> ready_;
  std::jthread thread_;
};

}  // namespace attend
