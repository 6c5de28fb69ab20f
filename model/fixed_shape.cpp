#include "model/fixed_shape.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

#include "core/base/arithmetic.h"

namespace attend {
namespace {

int64_t power_of_two_below(int64_t count) {
  return static_cast<int64_t>(std::bit_floor<uint64_t>(count));
}

// How many dummy pairs to add: as many as can have a token on each side, since short dummies cost
// attention the least.
int64_t dummies_for(const BatchShape& batch, const BatchShape& fixed) {
  return std::min({fixed.sentences - batch.sentences, fixed.source_tokens - batch.source_tokens,
                   fixed.target_tokens - batch.target_tokens});
}

bool can_be_filled_to(const BatchShape& batch, const BatchShape& fixed) {
  const int64_t dummies = dummies_for(batch, fixed);
  const int64_t filler = std::max(fixed.source_tokens - batch.source_tokens,
                                  fixed.target_tokens - batch.target_tokens);
  return batch.longest <= fixed.longest && dummies > 0 && filler <= dummies * fixed.longest;
}

// The work of a shape, in tokens. Each pair counts as one more token, since even an empty pair
// costs attention about that much.
int64_t cost_of(const BatchShape& fixed) {
  return fixed.source_tokens + fixed.target_tokens + fixed.sentences;
}

// A shape with room for every batch of the sample, and a margin.
BatchShape shape_for_all(std::span<const BatchShape> sample, const BatchLimits& limits) {
  const auto most = [&](int64_t BatchShape::* size) {
    return std::ranges::max(sample, {}, size).*size;
  };
  const auto tokens = [&](int64_t BatchShape::* side) {
    return std::max(std::min(most(side) * 17 / 16, limits.tokens), limits.longest_sentence);
  };
  BatchShape all{most(&BatchShape::sentences) * 5 / 4, tokens(&BatchShape::source_tokens),
                 tokens(&BatchShape::target_tokens), limits.longest_sentence};
  // Room for enough dummies to fill one side while the other side is full.
  const BatchShape rounded = fixed_shape_for(all, limits.length_limit);
  const int64_t dummies =
      ceil_div(std::max(rounded.source_tokens, rounded.target_tokens), rounded.longest - 1);
  for (int64_t* size : {&all.sentences, &all.source_tokens, &all.target_tokens}) *size += dummies;
  return fixed_shape_for(all, limits.length_limit);
}

}  // namespace

BatchShape fixed_shape_for(const BatchShape& batch, int64_t length_limit) {
  const int64_t token_step = std::max<int64_t>(
      64, power_of_two_below(std::max(batch.source_tokens, batch.target_tokens)) / 64);
  const int64_t sentence_step = std::max<int64_t>(16, power_of_two_below(batch.sentences) / 4);
  const int64_t longest = std::min<int64_t>(
      length_limit, std::bit_ceil<uint64_t>(std::max<int64_t>(256, batch.longest)));
  const int64_t dummies = ceil_div(token_step, longest - 1);  // enough to hold the rounding's rest
  return {round_up(batch.sentences + dummies, sentence_step),
          round_up(batch.source_tokens + dummies, token_step),
          round_up(batch.target_tokens + dummies, token_step), longest};
}

// Greedily: each round adds the shape that saves the sample the most.
std::vector<BatchShape> choose_fixed_shapes(std::span<const BatchShape> sample,
                                            const BatchLimits& limits) {
  constexpr size_t kMostShapes = 24;  // each takes about three steps' time to capture
  constexpr double kLeastSaving = 0.001;
  std::vector<BatchShape> chosen{shape_for_all(sample, limits)};
  std::vector<int64_t> costs(sample.size(), cost_of(chosen.front()));  // by the best shape so far
  std::set<BatchShape> candidates;
  for (const BatchShape& batch : sample)
    candidates.insert(fixed_shape_for(batch, limits.length_limit));

  const auto saving_on = [&](size_t i, const BatchShape& fixed) -> int64_t {
    return can_be_filled_to(sample[i], fixed) ? std::max<int64_t>(0, costs[i] - cost_of(fixed)) : 0;
  };
  const auto saving_of = [&](const BatchShape& fixed) {
    int64_t saving = 0;
    for (size_t i = 0; i < sample.size(); ++i) saving += saving_on(i, fixed);
    return saving;
  };
  while (chosen.size() < kMostShapes) {
    const BatchShape best = std::ranges::max(candidates, {}, saving_of);
    if (saving_of(best) <= kLeastSaving * std::reduce(costs.begin(), costs.end())) break;
    for (size_t i = 0; i < sample.size(); ++i) costs[i] -= saving_on(i, best);
    chosen.push_back(best);
  }
  return chosen;
}

std::optional<BatchShape> tightest_for(const BatchShape& batch, std::span<const BatchShape> fixed) {
  std::optional<BatchShape> best;
  for (const BatchShape& shape : fixed) {
    if (can_be_filled_to(batch, shape) && (!best || cost_of(shape) < cost_of(*best))) best = shape;
  }
  return best;
}

PackedBatch fill_to(const BatchShape& shape, PackedBatch batch) {
  const int64_t dummies = dummies_for(batch.shape(), shape);
  for (const auto& [side, tokens] :
       {std::pair(&batch.source, shape.source_tokens), {&batch.target, shape.target_tokens}}) {
    const int64_t filler = tokens - side->size();
    for (int64_t i = 0; i < dummies; ++i) {
      side->add(TokenIds(share_of(filler, i, dummies).size() - 1, kNoToken), kNoToken);
    }
    side->offsets.resize(shape.sentences + 1, static_cast<int32_t>(tokens));
  }
  return batch;
}

}  // namespace attend
