#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "core/config/config_file.h"
#include "core/config/sweep_file.h"
#include "interop/export.h"
#include "model/plan/op_checks.h"
#include "model/transformer.h"
#include "tests/support/world.h"
#include "train/replica.h"

namespace attend {
namespace {

int64_t parameters_by_formula(const ModelConfig& model, int64_t vocabulary) {
  const int64_t d = model.d_model;
  const int64_t keys = model.heads * model.key_size();
  const int64_t values = model.heads * model.value_size();
  const int64_t attention = (d + 1) * (2 * keys + values) + (values + 1) * d + 2 * d;
  const int64_t feed_forward = (d + 1) * model.d_ff + (model.d_ff + 1) * d + 2 * d;
  const int64_t positions = model.positions == Positions::kLearned ? 2 * model.max_positions : 0;
  const int64_t final_norms = model.norm == NormPlace::kPre ? 4 : 0;
  return (vocabulary + positions + final_norms) * d +
         model.encoder_layers * (attention + feed_forward) +
         model.decoder_layers *
             ((model.has_ssru() ? 2 * d * d + 3 * d : attention) + attention + feed_forward);
}

TEST(Recipes, HaveTheFormulasParametersAndTakeAStep) {
  Random random(world().rank());
  const RankBatch batch{.micro_batches = {random_batch(random, 3, 9, 50)},
                        .global_tokens = {40, 40}};
  for (const auto& [name, text] : shipped_configs()) {
    Config config = load_config(name);
    ModelConfig& model = config.model;
    EXPECT_EQ(layout_of(model, token_space(model, 37'000)).parameters(),
              parameters_by_formula(model, 37'000))
        << name;

    // The heads keep their number and their sizes.
    model.d_k = model.key_size();
    model.d_v = model.value_size();
    model.d_model /= 32;
    model.d_ff /= 32;
    Replica replica(world(), config, method_for(config), token_space(config.model, 50), at::kCPU);
    replica.initialize();
    const double norm = replica.step(1, batch, 1e-3).get().gradient_norm;
    EXPECT_TRUE(std::isfinite(norm) && norm > 0) << name;
  }
}

TEST(Recipes, CanAllBeExported) {
  for (const auto& [name, text] : shipped_configs()) {
    if (name.starts_with("student")) continue;  // the rules complete them: see auto_test.cpp
    const Deploy program = name == kAutoRecipe ? Deploy::kCtranslate2 : Deploy::kTransformers;
    EXPECT_THAT(settings_beyond(program, load_config(name).model), testing::IsEmpty()) << name;
  }
}

TEST(Recipes, TheSweepOfTable3HasEveryRow) {
  const std::vector<Variation> sweep = load_sweep("table3", {});
  EXPECT_EQ(sweep.size(), 20);
  for (const auto& [name, text] : shipped_configs()) {
    if (!name.starts_with("table3-")) continue;
    EXPECT_EQ(std::ranges::count(sweep, name, &Variation::config), 1) << name;
    EXPECT_NE(to_yaml(load_config(name)), to_yaml(load_config("base"))) << name;
  }
  EXPECT_EQ(load_sweep("multi30k", {}).size(), 5);
}

}  // namespace
}  // namespace attend
