#include "data/stream/batch_plan.h"

#include <map>

#include "core/base/random.h"
#include "data/prepare/prepare.h"
#include "data/stream/loader.h"
#include "tests/support/scratch.h"

namespace attend {
namespace {

constexpr int64_t kPairs = 500;
constexpr int64_t kBatchTokens = 900;

// Random sentences of 1 to 30 words.
const Dataset& dataset() {
  static const ScratchFolder folder;
  static const Dataset data = [] {
    Random random(1);
    const auto text = [&] {
      std::string lines;
      for (int64_t pair = 0; pair < kPairs; ++pair) {
        for (uint64_t words = 1 + random.below(30); words > 0; --words) {
          lines += fmt::format("{}{}", static_cast<char>('a' + random.below(26)),
                               words > 1 ? ' ' : '\n');
        }
      }
      return lines;
    };
    prepare({.training = {{{{folder.write("a", text()), folder.write("b", text())}}}},
             .out = folder / "data",
             .vocabulary = {.size = 320},
             .cleaning = {.max_ratio = 0}});
    return Dataset(folder / "data");
  }();
  return data;
}

std::vector<GlobalBatch> plan_epoch(int64_t seed, int64_t epoch, bool grouped = false) {
  std::vector<GlobalBatch> batches;
  for (DataPosition position{epoch, 0}; position.epoch == epoch; position = batches.back().next) {
    batches.push_back(
        BatchPlanner(dataset().training(), {seed, kBatchTokens, grouped}).plan(position));
  }
  return batches;
}

TEST(BatchPlan, SeesEachPairOnceAnEpochInFullBatches) {
  const std::vector<GlobalBatch> batches = plan_epoch(1, 0);
  std::map<int64_t, int> seen;
  for (size_t i = 0; i < batches.size(); ++i) {
    for (const int64_t pair : batches[i].pairs) ++seen[pair];
    EXPECT_TRUE(batches[i].before.back().fit_in(kBatchTokens));
    if (i + 1 < batches.size()) {
      EXPECT_FALSE((batches[i].before.back() + batches[i + 1].before[1]).fit_in(kBatchTokens));
    }
  }
  EXPECT_EQ(std::ssize(seen), kPairs);
  EXPECT_THAT(seen, testing::Each(testing::Pair(testing::Lt(kPairs), 1)));
}

TEST(BatchPlan, IsShuffledBySeedAndEpoch) {
  EXPECT_EQ(plan_epoch(1, 0)[0].pairs, plan_epoch(1, 0)[0].pairs);
  EXPECT_NE(plan_epoch(1, 0)[0].pairs, plan_epoch(1, 1)[0].pairs);
  EXPECT_NE(plan_epoch(1, 0)[0].pairs, plan_epoch(2, 0)[0].pairs);
}

TEST(BatchPlan, IsDealtWholeEvenlyAndWithinTheCapacity) {
  for (const GlobalBatch& batch : plan_epoch(1, 0)) {
    const auto [source, target] = batch.before.back();
    for (const int64_t ranks : {1, 2, 3, 7, 200}) {
      for (const int64_t capacity : {1, 50, 200, 5000}) {
        int64_t next = 0;
        for (int64_t rank = 0; rank < ranks; ++rank) {
          const int64_t first = next;
          for (const Range range : deal(batch, rank, ranks, capacity)) {
            EXPECT_EQ(range.begin, std::exchange(next, range.end));
            EXPECT_TRUE(range.size() == 1 ||
                        (range.size() > 1 && batch.tokens(range).fit_in(capacity)));
          }
          const TokenCounts dealt = batch.tokens({first, next});
          const Corpus& corpus = dataset().training();
          EXPECT_NEAR(dealt.source + dealt.target, static_cast<double>(source + target) / ranks,
                      corpus.longest(Side::kSource) + corpus.longest(Side::kTarget) + 3);
        }
        EXPECT_EQ(next, std::ssize(batch.pairs));
      }
    }
  }
}

TEST(BatchPlan, IsDealtByCost) {
  GlobalBatch batch;
  for (int64_t pair = 0; pair < 40; ++pair) {  // long sources at first, and then long targets
    batch.pairs.push_back(pair);
    batch.before.push_back(batch.before.back() +
                           (pair < 20 ? TokenCounts{9, 1} : TokenCounts{1, 9}));
  }
  const auto cost = [](TokenCounts pair) { return pair.source + 4.0 * pair.target; };
  EXPECT_EQ(deal(batch, 0, 2, 1000), (std::vector<Range>{{0, 20}}));
  // 20 * 13 + 6 * 37 is the nearest to half of 20 * 13 + 20 * 37.
  EXPECT_EQ(deal(batch, 0, 2, 1000, cost), (std::vector<Range>{{0, 26}}));
  EXPECT_EQ(deal(batch, 1, 2, 1000, cost), (std::vector<Range>{{26, 40}}));
}

TEST(BatchPlan, GroupsByLengthAndStillSeesEachPairOnce) {
  const Corpus& corpus = dataset().training();
  std::map<int64_t, int> seen;
  std::vector<std::pair<int32_t, int32_t>> lengths;  // least and most of each batch
  for (const GlobalBatch& batch : plan_epoch(1, 0, /*grouped=*/true)) {
    EXPECT_TRUE(batch.before.back().fit_in(kBatchTokens));
    auto& [least, most] = lengths.emplace_back(INT32_MAX, 0);
    for (const int64_t pair : batch.pairs) {
      ++seen[pair];
      const int32_t length =
          std::max(corpus.length(pair, Side::kSource), corpus.length(pair, Side::kTarget));
      least = std::min(least, length);
      most = std::max(most, length);
    }
  }
  EXPECT_EQ(seen.size(), kPairs);
  EXPECT_THAT(seen, testing::Each(testing::Pair(testing::_, 1)));
  EXPECT_FALSE(std::ranges::is_sorted(lengths));
  std::ranges::sort(lengths);
  for (size_t i = 1; i < lengths.size(); ++i) EXPECT_LE(lengths[i - 1].second, lengths[i].first);
}

TEST(Loader, PacksThePlanFromAnyPosition) {
  const std::vector<GlobalBatch> plan = plan_epoch(1, 3);
  Loader loader(dataset(), {{1, kBatchTokens}, 200, /*rank=*/0, /*ranks=*/1}, plan[1].next);
  for (size_t step = 2; step < plan.size(); ++step) {
    PackedSentences expected;
    for (const int64_t pair : plan[step].pairs) {
      expected.add(dataset().training().sentence(pair, Side::kTarget),
                   dataset().vocabularies().target().end_id());
    }
    TokenIds tokens;
    for (const PackedBatch& micro_batch : loader.next().micro_batches) {
      EXPECT_EQ(micro_batch.first_target_token, std::ssize(tokens));
      tokens.insert(tokens.end(), micro_batch.target.tokens.begin(),
                    micro_batch.target.tokens.end());
    }
    EXPECT_EQ(tokens, expected.tokens);
  }
}

TEST(Loader, TurnsEachPairRoundOnceInTwoEpochsAndThenNoMore) {
  const Corpus& corpus = dataset().training();
  const auto stored = [&](int64_t pair, Side side) {
    PackedSentences packed;
    packed.add(corpus.sentence(pair, side), dataset().vocabularies().target().end_id());
    return packed.tokens;
  };
  const auto sentence = [](const PackedSentences& side, int64_t i) {
    return TokenIds(&side.tokens[side.offsets[i]], side.tokens.data() + side.offsets[i + 1]);
  };
  for (const bool grouped : {false, true}) {
    std::map<std::pair<TokenIds, TokenIds>, int> expected, seen;
    for (int64_t pair = 0; pair < kPairs; ++pair) {
      expected[{stored(pair, Side::kSource), stored(pair, Side::kTarget)}] += 2;
      expected[{stored(pair, Side::kTarget), stored(pair, Side::kSource)}] += 1;
    }
    const DataConfig plan{
        .batch_tokens = kBatchTokens, .group_by_length = grouped, .both_directions_epochs = 2};
    Loader loader(dataset(), {plan, kBatchTokens, /*rank=*/0, /*ranks=*/1}, {});
    for (DataPosition position; position.epoch < 3;) {
      const RankBatch batch = loader.next();
      const PackedBatch& packed = batch.micro_batches.at(0);
      EXPECT_EQ(batch.global_tokens.target, std::ssize(packed.target.tokens));
      for (int64_t i = 0; i < packed.source.sentences(); ++i) {
        ++seen[{sentence(packed.source, i), sentence(packed.target, i)}];
      }
      position = batch.next;
    }
    EXPECT_TRUE(seen == expected);
  }
}

}  // namespace
}  // namespace attend
