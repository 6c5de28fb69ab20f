#include "data/stream/batch_plan.h"

#include <algorithm>
#include <cmath>

#include "core/base/random.h"
#include "data/stream/stages.h"

namespace attend {
namespace {

constexpr int64_t kStretchPairs = 1 << 17;  // changing it needs a new kRandomVersion

// Prefix sums: element i is the cost of pairs [0, i), and the last element that of all pairs.
std::vector<double> running_costs(const GlobalBatch& batch, const PairCost& cost) {
  std::vector<double> before{0};
  for (int64_t pair = 0; pair < std::ssize(batch.pairs); ++pair) {
    before.push_back(before.back() + cost(batch.tokens({pair, pair + 1})));
  }
  return before;
}

// The `index`-th of `parts` runs of pairs, cut at the pair nearest to each even share of the cost.
Range even_part(const std::vector<double>& before, Range whole, int64_t index, int64_t parts) {
  const auto cut = [&](int64_t share) -> int64_t {
    const double goal = std::lerp(before[whole.begin], before[whole.end], 1.0 * share / parts);
    const auto after = std::ranges::lower_bound(before, goal);
    const bool before_is_nearer = *after > goal && goal - after[-1] < *after - goal;
    return after - before.begin() - (before_is_nearer ? 1 : 0);
  };
  return {cut(index), cut(index + 1)};
}

}  // namespace

TokenCounts BatchPlanner::tokens_of(int64_t pair, int64_t epoch) const {
  const Side first = is_reversed(pair, epoch, config_) ? Side::kTarget : Side::kSource;
  return {corpus_.length(pair, first) + 1, corpus_.length(pair, other(first)) + 1};
}

void BatchPlanner::group_stretch(const EpochOrder& order, DataPosition first) {
  // For each pair, the tokens of its longer side, and its place in the epoch.
  std::vector<std::pair<int64_t, int64_t>> by_length;
  for (int64_t place = first.pair; place < std::min(first.pair + kStretchPairs, order.size());
       ++place) {
    const auto [source, target] = tokens_of(order[place], first.epoch);
    by_length.emplace_back(std::max(source, target), place);
  }
  std::ranges::sort(by_length);

  std::vector<std::vector<int64_t>> batches;
  for (TokenCounts tokens; const auto& [length, place] : by_length) {
    const int64_t pair = order[place];
    const TokenCounts own = tokens_of(pair, first.epoch);
    if (batches.empty() || !(tokens + own).fit_in(config_.batch_tokens)) {
      batches.emplace_back();
      tokens = {};
    }
    batches.back().push_back(pair);
    tokens = tokens + own;
  }

  const Permutation shuffle(std::ssize(batches),
                            derive_key("batches", {static_cast<uint64_t>(config_.seed),
                                                   static_cast<uint64_t>(first.epoch),
                                                   static_cast<uint64_t>(first.pair)}));
  stretch_start_ = first;
  stretch_.clear();
  batch_ends_.clear();
  for (int64_t i = 0; i < std::ssize(batches); ++i) {
    std::ranges::copy(batches[shuffle[i]], std::back_inserter(stretch_));
    batch_ends_.push_back(first.pair + std::ssize(stretch_));
  }
}

GlobalBatch BatchPlanner::plan(DataPosition after, int64_t step) {
  const DataPosition start = start_of_step(step, after, config_);
  const EpochOrder order(corpus_, corpus_weights_in(step, config_, corpus_), config_.seed,
                         start.epoch);
  int64_t end = order.size();
  if (config_.group_by_length) {
    const DataPosition first{start.epoch, start.pair / kStretchPairs * kStretchPairs};
    if (first != stretch_start_) group_stretch(order, first);
    end = *std::ranges::upper_bound(batch_ends_, start.pair);
  }
  GlobalBatch batch{.start = start, .next = start};
  for (int64_t& place = batch.next.pair; place < end; ++place) {
    const int64_t pair = config_.group_by_length ? stretch_[place % kStretchPairs] : order[place];
    const TokenCounts own = tokens_of(pair, start.epoch);
    if (!(batch.before.back() + own).fit_in(config_.batch_tokens) && !batch.pairs.empty()) break;
    batch.add(pair, own);
  }
  if (batch.next.pair == order.size()) batch.next = {.epoch = start.epoch + 1};
  return batch;
}

std::vector<Range> deal(const GlobalBatch& batch, int64_t rank, int64_t ranks,
                        int64_t micro_batch_tokens, const PairCost& cost) {
  const std::vector<double> costs = running_costs(batch, cost);
  Range remaining = even_part(costs, {0, std::ssize(batch.pairs)}, rank, ranks);
  std::vector<Range> micro_batches;
  while (!remaining.empty()) {
    const auto [source, target] = batch.tokens(remaining);
    Range next =
        even_part(costs, remaining, 0, ceil_div(std::max(source, target), micro_batch_tokens));
    while (!batch.tokens(next).fit_in(micro_batch_tokens)) --next.end;
    next.end = std::max(next.end, next.begin + 1);
    micro_batches.push_back(next);
    remaining.begin = next.end;
  }
  return micro_batches;
}

}  // namespace attend
