#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/full.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <set>

#include "core/base/random.h"
#include "decode/translator.h"
#include "tests/support/numbered_vocabulary.h"
#include "tests/support/rescoring.h"
#include "tests/support/small_model.h"

namespace attend {
namespace {

constexpr TokenId kEnd = 1;

Translator translator_of(const std::vector<const Transformer*>& models,
                         const SearchOptions& options, int64_t batch_tokens = 0) {
  return {models, numbered_vocabulary(models.front()->tokens().sizes.target), options,
          batch_tokens};
}

std::vector<TokenIds> random_sources(int64_t count, int64_t longest, int64_t vocabulary_size) {
  Random random(4);
  std::vector<TokenIds> sources(count);
  for (TokenIds& source : sources) {
    source.resize(1 + random.below(longest));
    for (TokenId& token : source) token = 2 + random.below(vocabulary_size - 2);
  }
  return sources;
}

// Every sentence of 1 to `longest` tokens.
std::vector<TokenIds> all_sentences(int64_t vocabulary_size, size_t longest) {
  std::vector<TokenIds> all(1);
  for (size_t i = 0; all[i].size() < longest; ++i) {
    for (TokenId token = 0; token < vocabulary_size; ++token) {
      if (token == kEnd) continue;
      all.push_back(all[i]);
      all.back().push_back(token);
    }
  }
  all.erase(all.begin());
  return all;
}

TEST(BeamSearch, OneSearchGivesWhatEachLengthPenaltyWouldFindAlone) {
  constexpr int64_t kVocabulary = 4;
  const std::vector<double> alphas{1, 0, 0.6, 2, 4};
  const std::vector<TokenIds> sources = random_sources(10, 6, kVocabulary);
  int64_t disagreements = 0;
  for (uint64_t seed = 0; seed < 5; ++seed) {
    const auto model = random_model(kSmallModel, kVocabulary, kernels::cpu_kernels(), seed);
    SearchOptions options{
        .penalty = LengthPenalty::kPower, .trial_alphas = alphas, .extra_length = 8};
    const std::vector<Hypotheses> together = translator_of({model.get()}, options).n_best(sources);
    options.trial_alphas.clear();
    for (size_t trial = 0; trial < alphas.size(); ++trial) {
      options.alpha = alphas[trial];
      const std::vector<Hypothesis> alone =
          translator_of({model.get()}, options).translate(sources);
      for (size_t i = 0; i < sources.size(); ++i) {
        EXPECT_EQ(together[i].at(trial).tokens, alone[i].tokens);
        disagreements += together[i].front().tokens != alone[i].tokens ? 1 : 0;
      }
    }
  }
  EXPECT_GT(disagreements, 10);
}

TEST(BeamSearch, AWideBeamEqualsExhaustiveSearch) {
  constexpr int64_t kVocabulary = 4;
  std::set<size_t> lengths;
  for (const double alpha : {0.0, 0.6, 3.0, 6.0}) {
    for (uint64_t seed = 0; seed < 3; ++seed) {
      const auto model = random_model(kSmallModel, kVocabulary, kernels::cpu_kernels(), seed);
      const std::vector<TokenIds> sources = random_sources(3, 2, kVocabulary);
      const std::vector<Hypothesis> found =
          translator_of({model.get()}, {.beam = 200, .alpha = alpha, .extra_length = 2})
              .translate(sources);
      for (size_t i = 0; i < sources.size(); ++i) {
        Hypothesis best{.score = -INFINITY};
        for (const TokenIds& output : all_sentences(kVocabulary, sources[i].size() + 2)) {
          const double score = rescore(*model, sources[i], output, kEnd) /
                               std::pow((6.0 + output.size()) / 6, alpha);
          if (score > best.score) best = {.tokens = output, .score = score};
        }
        EXPECT_EQ(found[i].tokens, best.tokens);
        EXPECT_NEAR(found[i].score, best.score, 1e-4);
        lengths.insert(best.tokens.size());
      }
    }
  }
  EXPECT_GT(lengths.size(), 2) << "the cases are too much alike to show anything";
}

// The beam is wider than the choices that a row gets at first, and narrower than the vocabulary.
TEST(BeamSearch, KeepsTheLikeliestWhereOneRowSuppliesMostOfThem) {
  constexpr int64_t kVocabulary = 90;
  constexpr int64_t kBeam = 60;
  at::Generator generator = at::detail::createCPUGenerator(1);
  at::Tensor table = at::randn({kVocabulary + 1, kVocabulary}, generator);  // by the last token
  table[0].mul_(9);  // of the first, where the likeliest is far ahead
  table.select(1, kEnd).fill_(-99);
  table = table.log_softmax(1);
  std::vector<std::vector<Continuation>> steps;
  const auto next_token = [&](std::span<const Continuation> live) {
    std::vector<int64_t> rows;
    for (const Continuation& one : live) rows.push_back(one.token + 1);
    steps.emplace_back(live.begin(), live.end());
    return table.index_select(0, at::tensor(rows));
  };
  const std::array limit{OutputRequest{9}};
  beam_search(next_token, limit, OutputRules(numbered_vocabulary(kVocabulary), {}), {.beam = kBeam},
              kernels::cpu_kernels());

  ASSERT_EQ(steps.size(), 10);
  at::Tensor totals = at::zeros({1}, at::kDouble);
  at::Tensor last = at::full({1}, -1, at::kLong);
  for (size_t step = 1; step < 4; ++step) {
    const at::Tensor all = totals.unsqueeze(1).add(table.index_select(0, last.add(1))).flatten();
    const auto [values, places] = all.topk(kBeam);
    totals = values;
    last = places.remainder(kVocabulary);
    for (int64_t row = 0; row < kBeam; ++row) {
      EXPECT_EQ(steps[step][row].parent * kVocabulary + steps[step][row].token,
                places[row].item<int64_t>());
    }
  }
}

TEST(BeamSearch, APrefixGivesTheBestOutputThatBeginsWithIt) {
  const auto model = random_model(kSmallModel, 4);
  const std::vector<TokenIds> source{{2}};
  const std::vector<TokenIds> prefix{{3, 2}};
  const Translator translator =
      translator_of({model.get()}, {.beam = 200, .alpha = 0, .extra_length = 1});
  Hypothesis best{.score = -INFINITY};
  for (const TokenIds& output : all_sentences(4, 4)) {
    if (output.size() < 2 || output[0] != 3 || output[1] != 2) continue;
    const double score = rescore(*model, source[0], output, kEnd);
    if (score > best.score) best = {.tokens = output, .score = score};
  }
  const Hypothesis found = translator.translate(source, prefix).front();
  EXPECT_EQ(found.tokens, best.tokens);
  EXPECT_NEAR(found.score, best.score, 1e-4);
}

TEST(BeamSearch, CachedScoresEqualUncachedOnesForEveryVariant) {
  const std::vector<TokenIds> sources = random_sources(12, 9, 20);
  for (const ModelConfig& config : model_variants()) {
    for (const kernels::Kernels& kernels : {kernels::cpu_kernels(), kernels::Kernels{}}) {
      const auto model = random_model(config, 20, kernels);
      const std::vector<Hypothesis> found =
          translator_of({model.get()}, {.alpha = 3, .extra_length = 6}, 100).translate(sources);
      for (size_t i = 0; i < sources.size(); ++i) {
        EXPECT_NEAR(found[i].log_probability, rescore(*model, sources[i], found[i].tokens, kEnd),
                    1e-3);
        EXPECT_LE(found[i].tokens.size(), sources[i].size() + 6);
      }
    }
  }
}

TEST(BeamSearch, ABeamOfOneIsGreedy) {
  const at::NoGradGuard no_gradients;
  const auto model = random_model(kSmallModel, 5);
  const std::vector<TokenIds> sources = random_sources(10, 6, 5);
  const std::vector<Hypothesis> found =
      translator_of({model.get()}, {.beam = 1}).translate(sources);
  for (size_t i = 0; i < sources.size(); ++i) {
    TokenIds greedy;
    while (greedy.size() < sources[i].size() + 50) {
      PackedBatch batch;
      batch.source.add(sources[i], kEnd);
      batch.target.add(greedy, kEnd);
      const at::Tensor logits = model->logits(model->forward(Inputs(batch)).hidden)[-1];
      if (greedy.empty()) logits[kEnd].fill_(-INFINITY);
      const auto next = logits.argmax().item<TokenId>();
      if (next == kEnd) break;
      greedy.push_back(next);
    }
    EXPECT_EQ(found[i].tokens, greedy);
  }
}

TEST(BeamSearch, AWideBeamListsTheBestOfAllUnderEitherPenalty) {
  const auto model = random_model(kSmallModel, 4);
  const std::vector<TokenIds> source{{2}};
  for (const LengthPenalty penalty : {LengthPenalty::kPaper, LengthPenalty::kPower}) {
    const SearchOptions options{
        .beam = 50, .n_best = 7, .penalty = penalty, .alpha = 1, .extra_length = 2};
    std::vector<double> scores;
    for (const TokenIds& output : all_sentences(4, 3)) {
      const double length = output.size() + 1;
      scores.push_back(rescore(*model, source[0], output, kEnd) /
                       (penalty == LengthPenalty::kPower ? length : (5 + length) / 6));
    }
    std::ranges::sort(scores, std::greater());
    const Hypotheses found = translator_of({model.get()}, options).n_best(source).front();
    ASSERT_EQ(found.size(), 7);
    for (size_t i = 0; i < found.size(); ++i) EXPECT_NEAR(found[i].score, scores[i], 1e-4);
  }
}

TEST(Translator, SamplesComeAsOftenAsTheModelSays) {
  constexpr int64_t kDraws = 4000;
  const auto model = random_model(kSmallModel, 4);
  const std::vector<TokenIds> source{{2}};
  const Translator translator = translator_of({model.get()}, {.n_best = kDraws, .extra_length = 3});
  const Hypotheses samples = translator.sample(source, 0, {}).front();
  const double not_empty = 1 - std::exp(rescore(*model, source[0], {}, kEnd));
  for (const TokenIds& output : all_sentences(4, 2)) {
    const double log_p = rescore(*model, source[0], output, kEnd);
    const double expected = kDraws * std::exp(log_p) / not_empty;
    EXPECT_NEAR(std::ranges::count(samples, output, &Hypothesis::tokens), expected,
                1 + 4 * std::sqrt(expected));
    EXPECT_NEAR(translator.score(source, {&output, 1})[0][0].log_probability, log_p, 1e-4);
  }
}

TEST(DecoderState, OfAnSsruDoesNotGrow) {
  const at::NoGradGuard no_gradients;
  ModelConfig config = kSmallModel;
  config.decoder_kind = kSsruKind;
  const auto model = random_model(config, 20);
  PackedSentences source;
  source.add(TokenIds{5, 6}, kEnd);
  DecoderState state = model->start_decoding(Inputs({.source = source}).source());
  for (int step = 0; step < 9; ++step)
    model->decode_step(std::array{Continuation{0, 0, step == 0 ? kNoToken : 7}}, state);
  EXPECT_EQ(state.steps(), 9);
  EXPECT_EQ(state.history().numel(), 1);
}

TEST(Translator, AShortlistKeepsEachSentenceToItsOwnCandidates) {
  constexpr TokenId kPieces = 40;
  const Vocabularies vocabularies = numbered_vocabulary(kPieces);
  const std::vector<TokenIds> sources = random_sources(12, 3, kPieces);
  std::vector<TokenIds> few(kPieces), all(kPieces);
  for (TokenId id = 0; id < kPieces; ++id) {
    few[id] = {2 + id * 7 % (kPieces - 2)};
    all[kEnd].push_back(id);
  }
  const Shortlist narrow(few), whole(all);
  for (const kernels::Kernels& kernels : {kernels::cpu_kernels(), kernels::Kernels{}}) {
    const auto model = random_model(kSmallModel, kPieces, kernels);
    const auto translator = [&](const Shortlist* shortlist) {
      const SearchOptions search{.alpha = 3, .extra_length = 2, .bans = {.repeated_ngram = 2}};
      return Translator({model.get()}, vocabularies, search, /*batch_tokens=*/0, shortlist);
    };
    const auto free = translator(nullptr).translate(sources);
    const auto as_free = translator(&whole).translate(sources);
    const auto listed = translator(&narrow).translate(sources);
    int changed = 0;
    for (size_t i = 0; i < sources.size(); ++i) {
      EXPECT_EQ(as_free[i].tokens, free[i].tokens);
      EXPECT_NEAR(as_free[i].log_probability, free[i].log_probability, 1e-4);
      const TokenIds candidates = narrow.candidates(sources[i], {}, vocabularies);
      for (const TokenId token : listed[i].tokens)
        EXPECT_TRUE(std::ranges::binary_search(candidates, token));
      EXPECT_EQ(translator(&narrow).translate({&sources[i], 1}).front().tokens, listed[i].tokens);
      changed += listed[i].tokens != free[i].tokens ? 1 : 0;
    }
    EXPECT_GT(changed, 0);

    const std::vector<TokenIds> source{{5}}, prefix{{30, 31}};
    const Hypothesis begun = translator(&narrow).translate(source, prefix).front();
    EXPECT_TRUE(std::ranges::equal(std::span(begun.tokens).first(2), prefix.front()));
    EXPECT_GT(begun.log_probability, -100);
  }
}

TEST(Translator, AnEnsembleOfAModelWithItselfIsThatModel) {
  const auto model = random_model(kSmallModel, 20);
  const std::vector<TokenIds> sources{{5, 6, 7}, {}};
  const auto alone = translator_of({model.get()}, {}).translate(sources);
  const auto twice = translator_of({model.get(), model.get()}, {}).translate(sources);
  EXPECT_EQ(twice[0].tokens, alone[0].tokens);
  EXPECT_NEAR(twice[0].score, alone[0].score, 1e-4);
  EXPECT_TRUE(twice[1].tokens.empty());
}

TEST(Translator, AnEnsembleAveragesProbabilities) {
  const auto first = random_model(kSmallModel, 20);
  const auto second = random_model(kSmallModel, 20, kernels::cpu_kernels(), /*seed=*/2);
  const std::vector<TokenIds> source{{5, 6, 7}};
  const Hypothesis found = translator_of({first.get(), second.get()}, {}).translate(source)[0];
  const auto by_token = [&](const Transformer& model) {
    return translator_of({&model}, {}).score(source, {&found.tokens, 1})[0][0].by_token;
  };
  const auto of_first = by_token(*first);
  const auto of_second = by_token(*second);
  double expected = 0;
  for (size_t i = 0; i < of_first.size(); ++i) {
    expected += std::log((std::exp(of_first[i]) + std::exp(of_second[i])) / 2);
  }
  EXPECT_NEAR(found.log_probability, expected, 1e-3);
}

}  // namespace
}  // namespace attend
