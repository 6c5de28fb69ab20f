#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "data/stream/example_stream.h"

namespace attend {

// One rank's part of one step.
struct RankBatch {
  // Their gradients add up to the rank's ("gradient accumulation"). There may be none.
  std::vector<PackedBatch> micro_batches;
  TokenCounts global_tokens;  // of the step on all ranks, after the transforms
  DataPosition next;
  // By target id: whether any rank looks it up in this step. Empty where that is not worth knowing:
  // on one rank, or if most are looked up. GradientExchange relies on it.
  std::vector<bool> holds_token;
};

// Gives a rank its part of each step. Every rank plans the whole step from the stored lengths, but
// reads and transforms only its own share, on a thread of its own and a few steps ahead.
class Loader {
 public:
  struct Options {
    DataConfig data;
    int64_t micro_batch_tokens;
    int64_t rank;
    int64_t ranks;
    PairCost cost = count_of_tokens;
    int64_t length_limit = INT32_MAX;  // the model's
    // Replaces each word with its bitwise OR over all ranks. One rank needs none.
    std::function<void(std::span<uint64_t>)> unite;
  };
  // For the steps from the number `first_step` on, after a step that ended at `after`.
  Loader(const Dataset& data, const Options& options, DataPosition after, int64_t first_step = 1);

  // All ranks call it together: they tell each other how many tokens they have, and which.
  RankBatch next();

  // The shapes of a few hundred micro-batches of several ranks, from the start of `epoch` on, as
  // the step with that number would plan them. The result is the same on all ranks.
  static std::vector<BatchShape> sample_shapes(const Dataset& data, Options options, int64_t epoch,
                                               int64_t step);

 private:
  // A RankBatch before the ranks have met.
  struct Share {
    RankBatch batch;
    // Two words for each rank, of which this one fills in its own with its source and target
    // tokens. Then a bit for each target id.
    std::vector<uint64_t> summary;
  };

  Share load_next();
  void prefetch(const std::stop_token& stop);

  const Vocabularies& vocabularies_;
  const Options options_;
  const ExampleStream stream_;

  // Only the prefetch thread may touch these three.
  BatchPlanner planner_;
  DataPosition position_;
  int64_t step_;

  std::mutex mutex_;  // guards ready_
  std::condition_variable_any changed_;
  std::deque<std::future<Share>> ready_;
  std::jthread thread_;
};

}  // namespace attend
