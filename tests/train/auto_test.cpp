#include <gtest/gtest.h>

#include "core/config/config_file.h"
#include "interop/export.h"
#include "train/auto/rules.h"

namespace attend {
namespace {

constexpr Hardware kTwoCores{2 * Hardware::kFlopsOfBf16Core, /*is_gpu=*/false, /*ranks=*/2};
constexpr Hardware kOneH100{132 * 5.1e12, /*is_gpu=*/true, /*ranks=*/1};
constexpr Hardware kManyH100{64 * kOneH100.flops, /*is_gpu=*/true, /*ranks=*/64};

CorpusSize corpus_of(int64_t pairs, int64_t pieces) {
  CorpusSize corpus;
  corpus.pairs = pairs;
  corpus.tokens = {28.0 * pairs, 29.0 * pairs};
  corpus.pieces = pieces;
  corpus.validation_tokens = 50'000;
  return corpus;
}

Config chosen_for(const CorpusSize& corpus, const Hardware& hardware,
                  const std::vector<std::string>& overrides = {}) {
  Config config = load_config("auto");
  apply_settings(overrides, "the test", config);
  apply_auto_rules(config, ConfigFiles().keys_named_with(overrides), corpus, hardware);
  return config;
}

TEST(Auto, MakesNoStudentWiderThanItsTeacher) {
  CorpusSize corpus = corpus_of(4'500'000, 37'000);
  const auto width = [&](int64_t of_teacher, const std::string& setting) {
    corpus.teacher_width = of_teacher;
    return chosen_for(corpus, kOneH100, {"train.minutes=22", setting}).model.d_model;
  };
  EXPECT_EQ(width(1024, "train.deploy=none"), 512);
  EXPECT_EQ(width(160, "train.deploy=none"), 160);
  EXPECT_EQ(width(160, "train.deploy=bergamot"), 128);
  EXPECT_EQ(width(32, "train.deploy=none"), 64);
  EXPECT_EQ(width(160, "model.d_model=256"), 256);
}

// Their minutes are their steps times the step that was measured on an H100.
TEST(Auto, MeetsTheFastRecipesAtTheSizeOfWmt14) {
  const CorpusSize wmt14 = corpus_of(4'500'000, 37'000);
  for (const auto& [name, minutes] : {std::pair("base-fast", "22"), {"big-fast", "170"}}) {
    const Config recipe = load_config(name);
    const Config found = chosen_for(wmt14, kOneH100, {std::string("train.minutes=") + minutes});
    for (const auto size : {&ModelConfig::d_model, &ModelConfig::d_ff, &ModelConfig::heads,
                            &ModelConfig::encoder_layers, &ModelConfig::decoder_layers}) {
      EXPECT_EQ(found.model.*size, recipe.model.*size) << name;
    }
    EXPECT_NEAR(found.data.batch_tokens, recipe.data.batch_tokens, 2000) << name;
    EXPECT_EQ(found.optimizer.peak_lr, recipe.optimizer.peak_lr) << name;
    EXPECT_NEAR(found.optimizer.weight_decay, recipe.optimizer.weight_decay, 0.015) << name;
    EXPECT_NEAR(found.model.dropout, recipe.model.dropout, 0.04) << name;
    EXPECT_EQ(found.loss.sampled_softmax, recipe.loss.sampled_softmax) << name;
    EXPECT_EQ(found.loss.consistency + found.data.subword_dropout, 0) << name;
  }
  EXPECT_NEAR(chosen_for(wmt14, kOneH100).stopping.steps, 50'000, 5000);
}

TEST(Auto, GivesAValidDeployableModelThatNeverShrinksWithMoreTime) {
  for (const Hardware& hardware : {Hardware{}, kTwoCores, kOneH100, kManyH100}) {
    for (const int64_t pairs : {1, 30'000, 300'000'000}) {
      for (const char* deploy : {"ctranslate2", "transformers", "marian"}) {
        int64_t width = 0;
        for (const char* minutes : {"0.01", "3", "100", "100000"}) {
          const Config config = chosen_for(
              corpus_of(pairs, 8000), hardware,
              {std::string("train.deploy=") + deploy, std::string("train.minutes=") + minutes});
          EXPECT_TRUE(settings_beyond(config.runtime.deploy, config.model).empty());
          EXPECT_GE(config.model.d_model, std::exchange(width, config.model.d_model));
          EXPECT_EQ(config.stopping.steps, 0);
        }
      }
    }
  }
}

TEST(Auto, CompletesEachStudentForBergamotAndKeepsItsShape) {
  for (const char* recipe : {"student", "student-tiny", "student-base"}) {
    for (const char* minutes : {"train.minutes=0.5", "train.minutes=30", "train.minutes=10000"}) {
      const ConfigFiles files = load_config_files(recipe);
      Config config = load_config(recipe, {minutes});
      apply_auto_rules(config, files.keys_named_with({minutes}), corpus_of(3'000'000, 32'000),
                       kOneH100);
      EXPECT_TRUE(files.is_auto && settings_beyond(Deploy::kBergamot, config.model).empty());
      if (files.recipe == "student") continue;
      const ModelConfig& model = config.model;
      EXPECT_EQ(std::tuple(model.encoder_layers, model.decoder_layers, model.d_model, model.d_ff),
                files.recipe == "student-tiny" ? std::tuple(6L, 2L, 256L, 1536L)
                                               : std::tuple(6L, 4L, 384L, 1536L));
    }
  }
}

TEST(Auto, LeavesNamedSettingsAloneAndSuitsTheRestToThem) {
  const CorpusSize corpus = corpus_of(30'000, 8000);
  const Config wide = chosen_for(corpus, kTwoCores, {"model.d_model=510", "train.epochs=3"});
  EXPECT_EQ(wide.model.d_model, 510);
  EXPECT_EQ(wide.model.key_size() % 2, 0);
  EXPECT_EQ(wide.optimizer.peak_lr, 0.002);
  EXPECT_EQ(std::pair(wide.stopping.steps, wide.stopping.epochs), std::pair(0L, 3L));

  EXPECT_EQ(chosen_for(corpus, kTwoCores, {"train.minutes=0"}).stopping.steps,
            chosen_for(corpus, kTwoCores).stopping.steps);

  const Config other = chosen_for(corpus, kTwoCores,
                                  {"model.heads=7", "train.lr_scale=2", "model.rotary=false",
                                   "train.consistency=0", "train.minutes=600"});
  EXPECT_EQ(other.model.heads, 7);
  EXPECT_EQ(other.optimizer.peak_lr, std::nullopt);
  EXPECT_EQ(other.model.positions, Positions::kSinusoidal);
  EXPECT_EQ(other.loss.consistency, 0);
}

}  // namespace
}  // namespace attend
