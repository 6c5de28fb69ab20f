#include "model/transformer.h"

#include <ATen/ops/ones_like.h>
#include <gtest/gtest.h>

#include <map>

#include "core/config/config_file.h"
#include "model/plan/op_checks.h"
#include "tests/support/loss.h"
#include "tests/support/small_model.h"

namespace attend {
namespace {

constexpr int64_t kWords = 29;

Inputs some_inputs() {
  Random random(3);
  return Inputs(random_batch(random, 8, 12, kWords), /*dropout_key=*/5);
}

TEST(Transformer, ParameterCountsEqualTheFormula) {
  for (const std::string name : {"tiny", "base", "big"}) {
    const ModelConfig config = load_config(name).model;
    const int64_t d = config.d_model;
    const int64_t attention = 4 * (d * d + d) + 2 * d;
    const int64_t feed_forward = 2 * d * config.d_ff + config.d_ff + 3 * d;
    EXPECT_EQ(layout_of(config, token_space(config, 37'000)).parameters(),
              37'000 * d + config.encoder_layers * (attention + feed_forward) +
                  config.decoder_layers * (2 * attention + feed_forward));
  }
}

TEST(Transformer, FusedAndReferenceAgreeForEveryVariantWithDropoutOn) {
  for (const ModelConfig& config : model_variants()) {
    const auto results = [&](const kernels::Kernels& kernels) {
      const auto model = random_model(config, kWords, kernels);
      return std::vector{loss_and_backward(*model, some_inputs(), 0.1),
                         model->parameters().buffers().gradients};
    };
    EXPECT_LE(largest_difference(results(kernels::cpu_kernels()), results({})), 1e-4);
  }
}

TEST(Transformer, ALossInAtenCallsOnTheLogitsGivesTheFusedLossGradients) {
  const auto fused = random_model(kSmallModel, kWords);
  loss_and_backward(*fused, some_inputs(), /*smoothing=*/0);

  const auto plain = random_model(kSmallModel, kWords);
  const Inputs inputs = some_inputs();
  const at::Tensor log_probabilities = plain->logits(plain->forward(inputs).hidden).log_softmax(1);
  const at::Tensor targets = inputs.targets().to(at::kLong).unsqueeze(1);
  const at::Tensor loss = log_probabilities.gather(1, targets).sum().neg();
  ops::backpropagate(loss, at::ones_like(loss));
  EXPECT_LE(largest_difference(std::vector{plain->parameters().buffers().gradients},
                               std::vector{fused->parameters().buffers().gradients}),
            1e-4);
}

TEST(Transformer, GradientIsTheSlopeOfTheLoss) {
  for (const ModelConfig& config : model_variants()) {
    const auto model = random_model(config, kWords);
    const ops::FlatBuffers& buffers = model->parameters().buffers();
    loss_and_backward(*model, some_inputs(), 0.1);
    const double slope = buffers.gradients.norm().item<double>();
    const at::Tensor direction = buffers.gradients.div(slope);
    const auto loss_after = [&](double distance) {
      buffers.weights.add_(direction, distance);
      return loss_and_backward(*model, some_inputs(), 0.1)[0].item<double>();
    };
    const double ahead = loss_after(2e-3);
    EXPECT_NEAR((ahead - loss_after(-4e-3)) / 4e-3 / slope, 1, 1e-2);
  }
}

TEST(Transformer, GradientsAreCompleteWhenAnnounced) {
  for (const ModelConfig& config : model_variants()) {
    for (const kernels::Kernels& kernels : {kernels::cpu_kernels(), kernels::Kernels{}}) {
      const auto model = random_model(config, kWords, kernels);
      const at::Tensor& gradients = model->parameters().buffers().gradients;
      std::vector<std::pair<int64_t, at::Tensor>> announced;
      loss_and_backward(*model, some_inputs(), 0.1, [&](int64_t offset) {
        announced.emplace_back(offset, gradients.slice(0, offset).clone());
      });
      ASSERT_EQ(announced.size(), 5);  // as backward begins, and after each layer
      EXPECT_TRUE(
          std::ranges::is_sorted(announced, std::greater(), [](auto& pair) { return pair.first; }));
      for (const auto& [offset, then] : announced) {
        EXPECT_TRUE(then.equal(gradients.slice(0, offset)));
      }
    }
  }
}

TEST(Transformer, AnErrorInBackwardComesOutAsItIsAndLeavesNoTrace) {
  const auto model = random_model(kSmallModel, kWords);
  const at::Tensor& gradients = model->parameters().buffers().gradients;
  loss_and_backward(*model, some_inputs(), 0.1);
  const at::Tensor expected = gradients.clone();
  int calls = 0;
  const auto fail = [&](int64_t /*offset*/) {
    ++calls;
    throw std::bad_alloc();
  };
  EXPECT_THROW(loss_and_backward(*model, some_inputs(), 0.1, fail), std::bad_alloc);
  EXPECT_EQ(calls, 1);
  gradients.zero_();
  loss_and_backward(*model, some_inputs(), 0.1);
  EXPECT_TRUE(gradients.equal(expected));
}

TEST(Transformer, Bf16GradientsAreNearFp32s) {
  const auto gradients_in = [](at::ScalarType type) {
    const auto model = random_model(
        {.encoder_layers = 2, .decoder_layers = 2, .d_model = 32, .d_ff = 64, .heads = 2}, kWords,
        kernels::cpu_kernels(), /*seed=*/1, type);
    Random random(3);
    loss_and_backward(*model, Inputs(random_batch(random, 40, 20, kWords), /*dropout_key=*/5), 0.1);
    std::map<std::string, at::Tensor> by_name;
    for (const FlatLayout::Entry& entry : model->parameters().layout().entries()) {
      by_name[entry.name] =
          model->parameters().buffers().gradients.narrow(0, entry.offset, entry.elements());
    }
    return by_name;
  };
  const auto rounded = gradients_in(at::kBFloat16);
  for (const auto& [name, exact] : gradients_in(at::kFloat)) {
    if (name.ends_with("key.bias")) continue;  // its true gradient is zero
    const auto error = rounded.at(name).sub(exact).norm().div(exact.norm()).item<double>();
    EXPECT_TRUE(error > 0 && error <= 0.15) << name << ": " << error;
  }
}

TEST(Transformer, TheFullLogitsNeverExist) {
  static int64_t most_rows = 0;
  kernels::Kernels spying = kernels::cpu_kernels();
  spying.cross_entropy = [](const kernels::CrossEntropy& op) {
    most_rows = std::max(most_rows, op.shape.rows);
    kernels::cpu_kernels().cross_entropy(op);
  };
  Random random(1);
  const Inputs inputs(random_batch(random, 200, 30, kWords));
  loss_and_backward(*random_model(kSmallModel, kWords, spying), inputs, 0.1);
  EXPECT_GT(most_rows, 0);
  EXPECT_LT(most_rows, inputs.targets().size(0) / 4);
}

}  // namespace
}  // namespace attend
