#include "data/batch_plan.h"

#include <algorithm>

#include "core/random.h"

namespace attend {
namespace {

// The `index`-th of `parts` runs of pairs, cut at the pair nearest to each even share of tokens.
Range even_part(const GlobalBatch& batch, Range whole, int64_t index, int64_t parts) {
  const auto weight = [](TokenCounts counts) { return counts.source + counts.target; };
  const auto cut = [&](int64_t share) {
    const int64_t goal =
        weight(batch.before[whole.begin]) + weight(batch.tokens(whole)) * share / parts;
    const auto after = std::ranges::lower_bound(batch.before, goal, {}, weight);
    const bool before_is_nearer =
        weight(*after) > goal && goal - weight(after[-1]) < weight(*after) - goal;
    return after - batch.before.begin() - (before_is_nearer ? 1 : 0);
  };
  return {cut(index), cut(index + 1)};
}

}  // namespace

GlobalBatch plan_batch(const Corpus& corpus, uint64_t seed, int64_t batch_tokens,
                       DataPosition start) {
  const Permutation order(corpus.pairs(),
                          derive_key("order", {seed, static_cast<uint64_t>(start.epoch)}));
  GlobalBatch batch{.next = start};
  for (; batch.next.pair < corpus.pairs(); ++batch.next.pair) {
    const int64_t pair = order[batch.next.pair];
    const TokenCounts with =
        batch.before.back() +
        TokenCounts{corpus.length(pair, Side::kSource) + 1, corpus.length(pair, Side::kTarget) + 1};
    if (!with.fit_in(batch_tokens) && !batch.pairs.empty()) return batch;
    batch.pairs.push_back(pair);
    batch.before.push_back(with);
  }
  batch.next = {.epoch = start.epoch + 1};
  return batch;
}

std::vector<Range> deal(const GlobalBatch& batch, int64_t rank, int64_t ranks,
                        int64_t micro_batch_tokens) {
  Range left = even_part(batch, {0, std::ssize(batch.pairs)}, rank, ranks);
  std::vector<Range> micro_batches;
  while (left.size() > 0) {
    const auto [source, target] = batch.tokens(left);
    Range next = even_part(batch, left, 0, ceil_div(std::max(source, target), micro_batch_tokens));
    while (!batch.tokens(next).fit_in(micro_batch_tokens)) --next.end;
    next.end = std::max(next.end, next.begin + 1);
    micro_batches.push_back(next);
    left.begin = next.end;
  }
  return micro_batches;
}

}  // namespace attend
