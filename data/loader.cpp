#include "data/loader.h"

#include <algorithm>
#include <utility>

#include "core/base/errors.h"
#include "core/base/timing.h"

namespace attend {
namespace {

void check_ids(const PackedSentences& sentences, const Dataset& data) {
  const auto [least, most] = std::ranges::minmax(sentences.tokens);
  if (least >= 0 && most < data.vocabulary().size()) return;
  throw InputError(
      "{} is damaged: a shard holds ids that its vocabulary lacks. attend inspect --verify finds "
      "it",
      data.folder());
}

}  // namespace

Loader::Loader(const Dataset& data, const Options& options, DataPosition start)
    : data_(data),
      options_(options),
      planner_(data.training(), options.plan),
      position_(start),
      thread_([this](const std::stop_token& stop) { prefetch(stop); }) {}

std::vector<bool> Loader::tokens_held(const GlobalBatch& batch) const {
  if (options_.ranks == 1) return {};
  std::vector<bool> held(data_.vocabulary().size());
  held[data_.vocabulary().end_id()] = true;
  size_t count = 1;
  for (const int64_t pair : batch.pairs) {
    for (const Side side : kSides) {
      for (const TokenId token : data_.training().sentence(pair, side)) {
        // An id that the vocabulary lacks is reported by the rank that gets its pair.
        if (static_cast<size_t>(token) >= held.size() || held[token]) continue;
        held[token] = true;
        ++count;
      }
    }
    if (count > held.size() * 2 / 3) return {};
  }
  return held;
}

RankBatch Loader::load_next() {
  const Corpus& corpus = data_.training();
  const TokenId end = data_.vocabulary().end_id();
  const GlobalBatch global = planner_.plan(position_);
  const int64_t epoch = std::exchange(position_, global.next).epoch;
  const auto sentence = [&](int64_t pair, Side side) {
    return corpus.sentence(pair, planner_.stored_side(pair, epoch, side));
  };

  RankBatch batch{.global_tokens = global.before.back(),
                  .next = global.next,
                  .holds_token = tokens_held(global)};
  for (const Range range :
       deal(global, options_.rank, options_.ranks, options_.micro_batch_tokens, options_.cost)) {
    PackedBatch& packed = batch.micro_batches.emplace_back();
    packed.first_source_token = global.before[range.begin].source;
    packed.first_target_token = global.before[range.begin].target;
    for (int64_t i = range.begin; i < range.end; ++i) {
      packed.source.add(sentence(global.pairs[i], Side::kSource), end);
      packed.target.add(sentence(global.pairs[i], Side::kTarget), end);
    }
    check_ids(packed.source, data_);
    check_ids(packed.target, data_);
  }
  return batch;
}

std::vector<BatchShape> Loader::sample_shapes(const Corpus& corpus, const Options& options,
                                              int64_t epoch) {
  constexpr size_t kSampleSize = 512;
  constexpr int64_t kMostRanksAStep = 8;
  const int64_t sampled_ranks = std::min(options.ranks, kMostRanksAStep);
  BatchPlanner planner(corpus, options.plan);
  std::vector<BatchShape> shapes;
  for (DataPosition position{.epoch = epoch}; shapes.size() < kSampleSize;) {
    const GlobalBatch global = planner.plan(position);
    position = global.next;
    // Where ranks outnumber the pairs, many have none.
    const int64_t ranks = std::min(options.ranks, std::ssize(global.pairs));
    for (int64_t i = 0; i < sampled_ranks; ++i) {
      for (const Range pairs : deal(global, i * ranks / sampled_ranks, ranks,
                                    options.micro_batch_tokens, options.cost)) {
        const TokenCounts tokens = global.tokens(pairs);
        BatchShape& shape = shapes.emplace_back(pairs.size(), tokens.source, tokens.target, 0);
        for (int64_t pair = pairs.begin; pair < pairs.end; ++pair) {
          const auto [source, target] = global.tokens({pair, pair + 1});
          shape.longest = std::max({shape.longest, source, target});
        }
      }
    }
  }
  return shapes;
}

void Loader::prefetch(const std::stop_token& stop) {
  constexpr size_t kAhead = 4;
  while (!stop.stop_requested()) {
    std::packaged_task<RankBatch()> task(
        [this] { return load_next(); });  // keeps an error for next()
    task();
    std::unique_lock lock(mutex_);
    ready_.push_back(task.get_future());
    changed_.notify_all();
    changed_.wait(lock, stop, [&] { return ready_.size() < kAhead; });
  }
}

RankBatch Loader::next() {
  const timing::Scope phase(timing::phases(), timing::kWaitingForData);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !ready_.empty(); });
  std::future<RankBatch> batch = std::move(ready_.front());
  ready_.pop_front();
  changed_.notify_all();
  return batch.get();
}

}  // namespace attend
