#include <ATen/ops/cat.h>
#include <gtest/gtest.h>

#include "core/base/errors.h"
#include "model/plan/op_checks.h"
#include "model/transformer.h"
#include "tests/support/loss.h"
#include "tests/support/scratch.h"
#include "tests/support/small_model.h"

namespace attend {
namespace {

using Parts = std::vector<std::string>;
constexpr int64_t kPieces = 29;

std::unique_ptr<Transformer> after_backward(
    const ModelConfig& config, const Parts& freeze,
    const kernels::Kernels& kernels = kernels::cpu_kernels()) {
  auto model = std::make_unique<Transformer>(config, token_space(config, kPieces),
                                             ComputePlan{kernels}, freeze);
  model->parameters().allocate(at::kCPU, at::kFloat, /*with_gradients=*/true);
  model->parameters().initialize(1);
  Random random(3);
  loss_and_backward(*model, Inputs(random_batch(random, 8, 12, kPieces), /*dropout_key=*/5), 0.1);
  return model;
}

at::Tensor gradient_of(const Transformer& model, const std::string& name) {
  const FlatLayout::Entry& entry = model.parameters().layout().at(name);
  return model.parameters().buffers().gradients.narrow(0, entry.offset, entry.elements());
}

TEST(Freeze, WhatIsTrainedGetsTheGradientThatItWouldWithout) {
  const std::vector<Parts> choices{{"embedding"},
                                   {"encoder"},
                                   {"embedding", "encoder"},
                                   {"embedding", "encoder", "decoder.layers.0"},
                                   {"encoder", "decoder"},
                                   {"*.bias", "decoder.layers.*.s*"},  // attention, or SSRU
                                   {"*.weight"}};
  for (const ModelConfig& config : model_variants()) {
    for (const kernels::Kernels& kernels : {kernels::cpu_kernels(), kernels::Kernels{}}) {
      const auto whole = after_backward(config, {}, kernels);
      for (const Parts& freeze : choices) {
        const auto part = after_backward(config, freeze, kernels);
        const FlatLayout& layout = part->parameters().layout();
        std::vector<at::Tensor> found, expected;
        for (const FlatLayout::Entry& entry : layout.entries()) {
          if (layout.is_frozen(entry)) continue;
          found.push_back(gradient_of(*part, entry.name));
          expected.push_back(gradient_of(*whole, entry.name));
        }
        EXPECT_LT(found.size(), layout.entries().size());
        EXPECT_LE(largest_difference(std::vector{at::cat(found)}, std::vector{at::cat(expected)}),
                  1e-5)
            << freeze.back();
      }
    }
  }
}

TEST(Freeze, BackwardLeavesOutFrozenMatricesAndEndsAtTheLowestTrainedLayer) {
  const auto is_computed = [](const Transformer& model, const char* name) {
    return gradient_of(model, name).any().item<bool>();
  };
  const auto passed_through = after_backward(kSmallModel, {"encoder"});
  EXPECT_FALSE(is_computed(*passed_through, "encoder.layers.1.feed_forward.inner.weight"));
  EXPECT_TRUE(is_computed(*passed_through, "encoder.layers.1.feed_forward.norm.weight"));
  const auto ended = after_backward(kSmallModel, {"embedding", "encoder"});
  EXPECT_FALSE(is_computed(*ended, "encoder.layers.1.feed_forward.norm.weight"));
  EXPECT_FALSE(is_computed(*ended, "embedding.weight"));
}

TEST(Freeze, NamesThatDoNotFitAreRefused) {
  const auto laying_out = [](const Parts& freeze) {
    return [=] { return layout_of(kSmallModel, token_space(kSmallModel, kPieces), freeze); };
  };
  EXPECT_THAT(laying_out({"encoder.layers.2"}), is_refused_with("'encoder.layers.2'", "no part"));
  EXPECT_THAT(laying_out({"enc"}), is_refused_with("'enc'"));
  EXPECT_THAT(laying_out({"*.query"}), is_refused_with("computed as one"));
  EXPECT_THAT(laying_out({"*"}), is_refused_with("nothing to train"));
}

}  // namespace
}  // namespace attend
