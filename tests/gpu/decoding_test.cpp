#include "decode/translator.h"
#include "tests/gpu/gpu_fixture.h"
#include "tests/support/numbered_vocabulary.h"
#include "tests/support/rescoring.h"
#include "tests/support/small_model.h"

namespace attend {
namespace {

using Decoding = GpuTest;

TEST_F(Decoding, BeamScoresEqualRescoringOnCpu) {
  const std::vector<TokenIds> sources{{5, 6, 7}, {8}, {9, 10, 11, 12, 13, 14, 15}};
  for (const ModelConfig& config : model_variants()) {
    Transformer model(config, token_space(config, 20), {kernels::cuda_kernels()});
    model.parameters().allocate(device, at::kFloat, /*with_gradients=*/false);
    model.parameters().initialize(1);
    const auto found = Translator({&model}, numbered_vocabulary(20),
                                  {.alpha = 3, .extra_length = 6, .bans = {.repeated_ngram = 1}})
                           .translate(sources);
    for (size_t i = 0; i < sources.size(); ++i) {
      EXPECT_NEAR(found[i].log_probability,
                  rescore(*random_model(config, 20), sources[i], found[i].tokens, 1), 1e-3);
    }
  }
}

TEST_F(Decoding, AShortlistGivesWhatItDoesOnCpu) {
  const std::vector<TokenIds> sources{{5, 6, 7}, {8}};
  Transformer model(kSmallModel, token_space(kSmallModel, 20), {kernels::cuda_kernels()});
  model.parameters().allocate(device, at::kFloat, /*with_gradients=*/false);
  model.parameters().initialize(1);
  std::vector<TokenIds> lists(20);
  lists[5] = {11, 12};
  lists[8] = {13};
  const Shortlist shortlist(lists);
  const auto translate = [&](const Transformer& one) {
    return Translator({&one}, numbered_vocabulary(20), {.extra_length = 3}, 0, &shortlist)
        .translate(sources);
  };
  const auto found = translate(model), expected = translate(*random_model(kSmallModel, 20));
  for (size_t i = 0; i < sources.size(); ++i) {
    EXPECT_EQ(found[i].tokens, expected[i].tokens);
    EXPECT_NEAR(found[i].log_probability, expected[i].log_probability, 1e-3);
  }
}

// A beam this wide asks again for the rows that have run out of choices.
TEST_F(Decoding, AWideBeamListsWhatItDoesOnCpu) {
  const std::vector<TokenIds> source{{5, 6, 7}};
  Transformer model(kSmallModel, token_space(kSmallModel, 53), {kernels::cuda_kernels()});
  model.parameters().allocate(device, at::kFloat, /*with_gradients=*/false);
  model.parameters().initialize(1);
  const auto list_of = [&](const Transformer& one) {
    return Translator({&one}, numbered_vocabulary(53),
                      {.beam = 30, .n_best = 30, .extra_length = 1})
        .n_best(source)
        .front();
  };
  const Hypotheses found = list_of(model);
  const Hypotheses expected = list_of(*random_model(kSmallModel, 53));
  ASSERT_EQ(found.size(), 30);
  for (size_t i = 0; i < found.size(); ++i) EXPECT_NEAR(found[i].score, expected[i].score, 1e-3);
}

TEST_F(Decoding, SamplesAndScoresEqualThoseOnCpu) {
  const std::vector<TokenIds> sources{{5, 6, 7}, {8}, {9, 10, 11, 12, 13, 14, 15}};
  Transformer model(kSmallModel, token_space(kSmallModel, 20), {kernels::cuda_kernels()});
  model.parameters().allocate(device, at::kFloat, /*with_gradients=*/false);
  model.parameters().initialize(1);
  const auto on_cpu = random_model(kSmallModel, 20);
  const SearchOptions options{.extra_length = 6, .bans = {.repeated_ngram = 1}};
  const SamplingOptions sampling{.temperature = 0.8, .top_k = 7};
  const Translator translator({&model}, numbered_vocabulary(20), options);
  const auto expected =
      Translator({on_cpu.get()}, numbered_vocabulary(20), options).sample(sources, 0, sampling);
  const auto found = translator.sample(sources, 0, sampling);
  for (size_t i = 0; i < sources.size(); ++i) {
    EXPECT_EQ(found[i][0].tokens, expected[i][0].tokens);
    EXPECT_NEAR(
        translator.score({&sources[i], 1}, {&expected[i][0].tokens, 1})[0][0].log_probability,
        expected[i][0].log_probability, 1e-3);
  }
}

}  // namespace
}  // namespace attend
