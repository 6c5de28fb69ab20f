#include "data/stream/loader.h"

#include <algorithm>

#include "core/base/timing.h"

namespace attend {

// The rank's pairs are chosen by their stored lengths, and cut into micro-batches by their lengths
// after the transforms. first_source_token and first_target_token count from the rank's first
// token.
static std::vector<PackedBatch> micro_batches_of(const ExampleStream& stream,
                                                 const GlobalBatch& step,
                                                 const Loader::Options& options) {
  std::vector<PackedBatch> micro_batches;
  for (const Range share : deal(step, options.rank, options.ranks, INT32_MAX, options.cost)) {
    const PackedBatch all = stream.pack(step, share);
    GlobalBatch transformed;
    for (int64_t i = 0; i < share.size(); ++i)
      transformed.add(i, {all.source.length(i), all.target.length(i)});
    for (const Range pairs :
         deal(transformed, /*rank=*/0, /*ranks=*/1, options.micro_batch_tokens, options.cost)) {
      micro_batches.push_back(all.part(pairs));
    }
  }
  return micro_batches;
}

Loader::Loader(const Dataset& data, const Options& options, DataPosition after, int64_t first_step)
    : vocabularies_(data.vocabularies()),
      options_(options),
      stream_(data, options.data, options.length_limit, options.has_links),
      planner_(data.training(), options.data),
      position_(after),
      step_(first_step),
      thread_([this](const std::stop_token& stop) { prefetch(stop); }) {}

Loader::Share Loader::load_next() {
  const GlobalBatch step = planner_.plan(position_, step_++);
  position_ = step.next;
  const int64_t count_words = 2 * options_.ranks;
  const int64_t set_words = ceil_div(vocabularies_.target().size(), 64);
  Share share{{.micro_batches = micro_batches_of(stream_, step, options_), .next = step.next},
              std::vector<uint64_t>(count_words + 2 * set_words)};
  const auto mark = [&](const PackedSentences& side, int64_t first_word) {
    for (const TokenId id : side.tokens) share.summary[first_word + id / 64] |= 1ULL << id % 64;
  };
  for (const PackedBatch& batch : share.batch.micro_batches) {
    share.summary[2 * options_.rank] += batch.source.size();
    share.summary[2 * options_.rank + 1] += batch.target.size();
    mark(batch.target, count_words);
    if (!vocabularies_.are_separate()) mark(batch.source, count_words + set_words);
  }
  return share;
}

void Loader::prefetch(const std::stop_token& stop) {
  constexpr size_t kAhead = 4;
  while (!stop.stop_requested()) {
    std::packaged_task<Share()> task([this] { return load_next(); });  // keeps an error for next()
    task();
    std::unique_lock lock(mutex_);
    ready_.push_back(task.get_future());
    changed_.notify_all();
    changed_.wait(lock, stop, [&] { return ready_.size() < kAhead; });
  }
}

RankBatch Loader::next() {
  auto [batch, summary] = [&] {
    const timing::Scope phase(timing::phases(), timing::kWaitingForData);
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !ready_.empty(); });
    std::future<Share> oldest = std::move(ready_.front());
    ready_.pop_front();
    changed_.notify_all();
    return oldest.get();
  }();
  if (options_.ranks > 1) options_.bitwise_or(summary);

  TokenCounts before;  // of the lower ranks
  for (int64_t rank = 0; rank < options_.ranks; ++rank) {
    if (rank == options_.rank) before = batch.global_tokens;
    batch.global_tokens =
        batch.global_tokens + TokenCounts(summary[2 * rank], summary[2 * rank + 1]);
  }
  for (PackedBatch& micro_batch : batch.micro_batches) {
    micro_batch.first_source_token += before.source;
    micro_batch.first_target_token += before.target;
  }

  const int64_t size = vocabularies_.target().size();
  const std::span targets = std::span(summary).subspan(2 * options_.ranks, ceil_div(size, 64));
  const std::span sources = std::span(summary).last(targets.size());
  int64_t held = 0;
  batch.is_target.resize(size);
  batch.holds_token.resize(size);
  for (int64_t id = 0; id < size; ++id) {
    const auto is_in = [&](std::span<uint64_t> set) { return (set[id / 64] >> id % 64 & 1) != 0; };
    if (!is_in(targets) && !is_in(sources)) continue;
    batch.is_target[id] = is_in(targets);
    batch.holds_token[id] = true;
    ++held;
  }
  if (options_.ranks == 1 || 3 * held > 2 * size) batch.holds_token.clear();
  return std::move(batch);
}

std::vector<BatchShape> Loader::sample_shapes(const Dataset& data, Options options, int64_t epoch,
                                              int64_t step) {
  const size_t sample_size =
      options.data.max_length_growth() > 1 ? 128 : 512;  // transforms take time
  const int64_t all_ranks = options.ranks;
  const int64_t sampled_ranks = std::min<int64_t>(all_ranks, 8);
  const ExampleStream stream(data, options.data, options.length_limit);
  BatchPlanner planner(data.training(), options.data);
  std::vector<BatchShape> shapes;
  for (DataPosition position{.epoch = epoch}; shapes.size() < sample_size;) {
    const GlobalBatch planned = planner.plan(position, step);
    position = planned.next;
    // Ranks beyond the number of pairs would have no pair.
    options.ranks = std::min(all_ranks, std::ssize(planned.pairs));
    for (int64_t i = 0; i < sampled_ranks; ++i) {
      options.rank = i * options.ranks / sampled_ranks;
      for (const PackedBatch& batch : micro_batches_of(stream, planned, options))
        shapes.push_back(batch.shape());
    }
  }
  return shapes;
}

}  // namespace attend
