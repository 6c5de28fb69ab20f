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
  // The rank sums the gradients of these (gradient accumulation). A rank may have no micro-batch.
  std::vector<PackedBatch> micro_batches;
  TokenCounts global_tokens;  // of the step on all ranks, after the transforms
  DataPosition next;          // where the next step begins
  // For each target id, whether any rank looks up its embedding in this step. GradientExchange
  // sends the other rows of the table early. Empty where that is not worthwhile: on one rank, or if
  // over two thirds of the ids are looked up.
  std::vector<bool> holds_token;
  std::vector<bool> is_target;  // for each target id, whether a target of any rank holds it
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
    int64_t length_limit = INT32_MAX;  // the most tokens that the model takes in a sentence
    bool has_links = false;            // for guided alignment
    // An all-reduce: replaces each 64-bit word with its bitwise OR over all ranks. It may be unset
    // in a job of one rank.
    std::function<void(std::span<uint64_t>)> bitwise_or;
  };
  // Loads the steps from number `first_step` on. The step before that one ended at `after`.
  Loader(const Dataset& data, const Options& options, DataPosition after, int64_t first_step = 1);

  // All ranks must call it together: they exchange their token counts and the ids that they hold.
  RankBatch next();

  // The shapes of a few hundred micro-batches of several ranks, from the start of `epoch` on, as
  // the step with that number would plan them. The result is the same on all ranks.
  static std::vector<BatchShape> sample_shapes(const Dataset& data, Options options, int64_t epoch,
                                               int64_t step);

 private:
  // A RankBatch before the ranks have exchanged their summaries.
  struct Share {
    RankBatch batch;
    // Words 2r and 2r + 1 are the numbers of source and target tokens of rank r, and each rank
    // fills in only its own two. Two sets follow, each with a bit for each target id: the ids in
    // the targets, and those in the sources if these share the targets' vocabulary.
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
