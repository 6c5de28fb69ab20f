// Our packed fp32 model against LibTorch's own Transformer layers and Adam, padded and in float64.

#include <ATen/ATen.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <torch/nn/modules/transformerlayer.h>
#include <torch/optim/adam.h>

#include <map>

#include "model/loss/consistency.h"
#include "model/loss/objective.h"
#include "model/ops/adam.h"
#include "model/ops/head_norm.h"
#include "model/ops/rotary.h"
#include "model/plan/op_checks.h"
#include "model/transformer.h"
#include "tests/support/loss.h"

namespace attend {
namespace {

namespace nn = torch::nn;
using at::Tensor;

constexpr int64_t kVocabulary = 37;
constexpr double kSmoothing = 0.1;

// [longest, sentences], -1 in the padding.
Tensor padded(const PackedSentences& side) {
  Tensor ids = at::full({side.longest(), side.sentences()}, -1, at::kLong);
  for (int64_t i = 0; i < side.sentences(); ++i) {
    for (int32_t row = side.offsets[i]; row < side.offsets[i + 1]; ++row) {
      ids[row - side.offsets[i]][i] = side.tokens[row];
    }
  }
  return ids;
}

Tensor named(const Transformer& model, const Tensor& flat, const std::string& name) {
  const FlatLayout::Entry& entry = model.parameters().layout().at(name);
  return flat.narrow(0, entry.offset, entry.elements()).view(entry.shape);
}

class Oracle {
 public:
  explicit Oracle(const Transformer& model) : config_(model.config()) {
    const auto options = [&]<class Options>(Options base) {
      base.dim_feedforward(config_.d_ff).dropout(0);
      return config_.activation == Activation::kGelu ? base.activation(torch::kGELU) : base;
    };
    embedding_ = table("embedding.weight", kVocabulary);
    if (config_.positions == Positions::kLearned) {
      source_positions_ = table("encoder.positions.weight", config_.max_positions);
      target_positions_ = table("decoder.positions.weight", config_.max_positions);
    }
    for (int64_t i = 0; i < config_.encoder_layers; ++i) {
      auto& layer = encoder_.emplace_back(
          options(nn::TransformerEncoderLayerOptions(config_.d_model, config_.heads)));
      layer->to(at::kDouble);
      const std::string prefix = fmt::format("encoder.layers.{}.", i);
      map_attention(prefix + "self_attention.", layer->self_attn, layer->norm1);
      map_feed_forward(prefix + "feed_forward.", layer->linear1, layer->linear2, layer->norm2);
    }
    for (int64_t i = 0; i < config_.decoder_layers; ++i) {
      auto& layer = decoder_.emplace_back(
          options(nn::TransformerDecoderLayerOptions(config_.d_model, config_.heads)));
      layer->to(at::kDouble);
      const std::string prefix = fmt::format("decoder.layers.{}.", i);
      map_attention(prefix + "self_attention.", layer->self_attn, layer->norm1);
      map_attention(prefix + "cross_attention.", layer->multihead_attn, layer->norm2);
      map_feed_forward(prefix + "feed_forward.", layer->linear1, layer->linear2, layer->norm3);
    }
    if (config_.norm == NormPlace::kPre) {
      for (const std::string stack : {"encoder", "decoder"}) {
        final_norms_.emplace_back(nn::LayerNormOptions({config_.d_model}))->to(at::kDouble);
        map(stack + ".final_norm", final_norms_.back());
      }
    }
    const at::NoGradGuard no_gradients;
    for (const auto& [name, place] : places_) {
      place.of(place.tensor).copy_(named(model, model.parameters().buffers().weights, name));
    }
  }

  // [target tokens, vocabulary], in packed order. The masks, in that order too, say which of each
  // stack's inputs lose their embedding.
  Tensor logits(const PackedBatch& batch, const Tensor& source_cut = {},
                const Tensor& target_cut = {}) {
    const Tensor source = padded(batch.source);
    const Tensor target = padded(batch.target);
    const Tensor shifted =
        at::cat({at::full({1, target.size(1)}, -1, at::kLong), target.slice(0, 0, -1)});
    const auto without = [](const Tensor& ids, const Tensor& side, const Tensor& cut) {
      if (!cut.defined()) return ids;
      const Tensor is_token = side.ge(0).t();
      return ids.masked_fill(is_token.masked_scatter(is_token, cut).t(), -1);
    };
    const Tensor source_padding = source.lt(0).t();
    Tensor memory = embed(without(source, source, source_cut), source_positions_);
    Tensor x = embed(without(shifted, target, target_cut), target_positions_);
    const Tensor future = at::full({x.size(0), x.size(0)}, -INFINITY, at::kDouble).triu(1);
    if (config_.norm == NormPlace::kPost) {
      for (auto& layer : encoder_) memory = layer(memory, Tensor(), source_padding);
      for (auto& layer : decoder_) x = layer(x, memory, future, Tensor(), Tensor(), source_padding);
    } else {
      x = pre_norm_decode(x, pre_norm_encode(memory, source_padding), future, source_padding);
    }
    return x.transpose(0, 1).index({target.ge(0).t()}).mm(embedding_.t());
  }

  size_t tensors() const { return places_.size(); }
  Tensor gradient(const std::string& name) const {
    return places_.at(name).of(places_.at(name).tensor.grad());
  }

 private:
  struct Place {
    Tensor tensor;
    int64_t third = -1;  // of a merged projection

    Tensor of(const Tensor& whole) const { return third < 0 ? whole : whole.chunk(3)[third]; }
  };

  // LibTorch's layers are post-norm, so these two put their parts together the other way, with
  // swish.
  Tensor pre_norm_encode(Tensor x, const Tensor& padding) {
    for (auto& layer : encoder_) {
      const Tensor normal = layer->norm1(x);
      x = x + std::get<0>(layer->self_attn(normal, normal, normal, padding));
      x = x + layer->linear2(at::silu(layer->linear1(layer->norm2(x))));
    }
    return final_norms_[0](x);
  }

  Tensor pre_norm_decode(Tensor x, const Tensor& memory, const Tensor& future,
                         const Tensor& padding) {
    for (auto& layer : decoder_) {
      const Tensor normal = layer->norm1(x);
      x = x + std::get<0>(layer->self_attn(normal, normal, normal, Tensor(), true, future));
      x = x + std::get<0>(layer->multihead_attn(layer->norm2(x), memory, memory, padding));
      x = x + layer->linear2(at::silu(layer->linear1(layer->norm3(x))));
    }
    return final_norms_[1](x);
  }

  Tensor table(const std::string& name, int64_t rows) {
    return places_[name].tensor = at::zeros({rows, config_.d_model}, at::kDouble).requires_grad_();
  }

  template <class Module>
  void map(const std::string& name, const Module& module) {
    places_[name + ".weight"] = {module->weight};
    places_[name + ".bias"] = {module->bias};
  }

  void map_attention(const std::string& prefix, const nn::MultiheadAttention& attention,
                     const nn::LayerNorm& norm) {
    for (int64_t third = 0; const std::string name : {"query", "key", "value"}) {
      places_[prefix + name + ".weight"] = {attention->in_proj_weight, third};
      places_[prefix + name + ".bias"] = {attention->in_proj_bias, third++};
    }
    map(prefix + "output", attention->out_proj);
    map(prefix + "norm", norm);
  }

  void map_feed_forward(const std::string& prefix, const nn::Linear& inner,
                        const nn::Linear& output, const nn::LayerNorm& norm) {
    map(prefix + "inner", inner);
    map(prefix + "output", output);
    map(prefix + "norm", norm);
  }

  Tensor embed(const Tensor& ids, const Tensor& learned) const {
    const int64_t d = config_.d_model;
    const Tensor angles = at::outer(at::arange(ids.size(0), at::kDouble),
                                    at::pow(10000, at::arange(0, d, 2, at::kDouble) / -d));
    const Tensor positions = learned.defined()
                                 ? learned.slice(0, 0, ids.size(0))
                                 : at::stack({angles.sin(), angles.cos()}, 2).flatten(1);
    return embedding_.index({ids.clamp_min(0)}) * ids.ge(0).unsqueeze(2) * std::sqrt(d) +
           positions.unsqueeze(1);
  }

  ModelConfig config_;
  Tensor embedding_, source_positions_, target_positions_;
  std::vector<nn::TransformerEncoderLayer> encoder_;
  std::vector<nn::TransformerDecoderLayer> decoder_;
  std::vector<nn::LayerNorm> final_norms_;
  std::map<std::string, Place> places_;
};

double size_of(const Tensor& x) {
  return x.to(at::kDouble).norm().item<double>();
}

void randomize(Transformer& model) {
  Parameters& parameters = model.parameters();
  parameters.allocate(at::kCPU, at::kFloat, /*with_gradients=*/true);
  parameters.initialize(1);
  at::manual_seed(1);
  for (const FlatLayout::Entry& entry : parameters.layout().entries()) {  // no bias is 0, no gain 1
    named(model, parameters.buffers().weights, entry.name).add_(at::randn(entry.shape), 0.05);
  }
}

Tensor smoothed_loss(const Tensor& logits, const Inputs& inputs) {
  const Tensor wanted =
      at::full_like(logits, kSmoothing / (kVocabulary - 1))
          .scatter(1, inputs.targets().to(at::kLong).unsqueeze(1), 1 - kSmoothing);
  return -(wanted * logits.log_softmax(1)).sum();
}

Tensor plain_loss(const Tensor& logits, const Inputs& inputs) {
  return at::cross_entropy_loss(logits, inputs.targets().to(at::kLong), {}, at::Reduction::Sum);
}

void expect_same_sums(const Tensor& sums, const std::vector<Tensor>& expected) {
  EXPECT_LE((sums / at::stack(expected) - 1).abs().max().item<double>(), 1e-5);
}

void expect_same_gradients(const Transformer& model, const Oracle& oracle) {
  const Parameters& parameters = model.parameters();
  const Tensor& gradients = parameters.buffers().gradients;
  ASSERT_EQ(oracle.tensors(), parameters.layout().entries().size());
  for (const FlatLayout::Entry& entry : parameters.layout().entries()) {
    const Tensor expected = oracle.gradient(entry.name);
    EXPECT_LE(size_of(named(model, gradients, entry.name) - expected),
              1e-4 * size_of(expected) + 1e-7 * size_of(gradients))
        << entry.name;
  }
}

void expect_model_matches_libtorch(const ModelConfig& config, const kernels::Kernels& kernels) {
  Transformer model(config, token_space(config, kVocabulary), {kernels});
  randomize(model);
  Random random(2);
  const PackedBatch batch = random_batch(random, 9, 40, kVocabulary);
  const Inputs inputs(batch);

  Oracle oracle(model);
  const Tensor logits = oracle.logits(batch);
  const Tensor loss = smoothed_loss(logits, inputs);
  loss.backward();

  EXPECT_LE(size_of(model.logits(model.forward(inputs).hidden) - logits), 1e-4 * size_of(logits));
  expect_same_sums(loss_and_backward(model, inputs, kSmoothing),
                   {loss, plain_loss(logits, inputs)});
  expect_same_gradients(model, oracle);
}

TEST(AgainstLibTorch, LogitsAndEveryGradient) {
  const ModelConfig paper{
      .encoder_layers = 2, .decoder_layers = 3, .d_model = 24, .d_ff = 50, .heads = 4};
  ModelConfig variant = paper;
  variant.positions = Positions::kLearned;
  variant.max_positions = 40;
  variant.activation = Activation::kGelu;
  ModelConfig pre_norm = paper;
  pre_norm.norm = NormPlace::kPre;
  pre_norm.activation = Activation::kSwish;
  for (const ModelConfig& config : {paper, variant, pre_norm}) {
    expect_model_matches_libtorch(config, kernels::cpu_kernels());
    expect_model_matches_libtorch(config, {});
  }
}

TEST(AgainstLibTorch, SimCut) {
  constexpr double kWeight = 3;
  constexpr Pass kSecond{.number = 1, .token_cutoff = 0.25};
  const ModelConfig config{.encoder_layers = 1,
                           .decoder_layers = 2,
                           .d_model = 24,
                           .d_ff = 50,
                           .heads = 4,
                           .dropout = 0};
  Random random(2);
  const PackedBatch batch = random_batch(random, 20, 40, kVocabulary);  // two chunks of logits
  const Inputs inputs(batch, /*dropout_key=*/7);
  for (const kernels::Kernels& kernels : {kernels::cpu_kernels(), kernels::Kernels{}}) {
    Transformer model(config, token_space(config, kVocabulary), {kernels});
    randomize(model);
    const auto cut = [&](StackInput side, const Stack& stack) {
      side.pass = kSecond;
      const ops::Dropout cutoff = side.inner_dropout(kSecond.token_cutoff, stack.dropout_site());
      const Tensor mask = cutoff(at::ones({side.tokens.size(0), 1})).eq(0).flatten();
      EXPECT_NEAR(mask.to(at::kFloat).mean().item<double>(), kSecond.token_cutoff, 0.07);
      return mask;
    };
    Oracle oracle(model);
    const Tensor logits = oracle.logits(batch);
    const Tensor cut_logits = oracle.logits(batch, cut(inputs.source(), model.encoder()),
                                            cut(inputs.decoder_input(), model.decoder()));
    const Tensor divergence = at::kl_div(cut_logits.log_softmax(1), logits.log_softmax(1),
                                         at::Reduction::Sum, /*log_target=*/true);
    const Tensor loss = smoothed_loss(logits, inputs) + kWeight * divergence;
    loss.backward();

    Tensor sums = at::zeros({3}, at::kDouble);
    Objective objective(kSmoothing);
    objective.add(kWeight, std::make_shared<Consistency>(kSecond.token_cutoff));
    objective.forward_backward(model, inputs, sums, {});
    expect_same_sums(sums, {loss, plain_loss(logits, inputs), divergence});
    expect_same_gradients(model, oracle);
  }
}

// As a product of complex numbers, which is how the method's authors write it.
TEST(AgainstLibTorch, RotaryPositions) {
  constexpr int64_t kHeads = 4, kSize = 12, kTurned = kHeads * kSize;
  for (const kernels::Kernels& kernels : {kernels::cpu_kernels(), kernels::Kernels{}}) {
    at::manual_seed(1);
    const Tensor positions = at::randint(300, {50}, at::kInt);
    const Tensor x = at::randn({50, kTurned + 7}).requires_grad_();
    const Tensor gradient = at::randn(x.sizes());

    const Tensor exact = x.detach().to(at::kDouble).requires_grad_();
    const Tensor angles = at::outer(positions.to(at::kDouble),
                                    at::pow(10000, at::arange(0, kSize, 2, at::kDouble) / -kSize));
    const Tensor pairs = exact.slice(1, 0, kTurned).contiguous().view({-1, kHeads, kSize / 2, 2});
    const Tensor turned =
        at::view_as_complex(pairs) * at::polar(at::ones_like(angles), angles).unsqueeze(1);
    const Tensor expected =
        at::cat({at::view_as_real(turned).flatten(1), exact.slice(1, kTurned)}, 1);
    expected.backward(gradient);

    const Tensor found =
        ops::rotary(kernels, x.clone(), kHeads, positions, Sinusoids(kSize).table(300, at::kCPU));
    EXPECT_LE(size_of(found - expected), 1e-6 * size_of(expected));
    ops::backpropagate(found, gradient.clone());
    EXPECT_LE(size_of(x.grad() - exact.grad()), 1e-6 * size_of(gradient));
  }
}

TEST(AgainstLibTorch, QkNorm) {
  constexpr int64_t kHeads = 4, kSize = 20, kScaled = kHeads * kSize;
  for (const kernels::Kernels& kernels : {kernels::cpu_kernels(), kernels::Kernels{}}) {
    at::manual_seed(1);
    const Tensor x = at::randn({50, kScaled + 7}).mul(3).requires_grad_();
    const Tensor gradient = at::randn(x.sizes());

    const Tensor exact = x.detach().to(at::kDouble).requires_grad_();
    const Tensor heads = exact.slice(1, 0, kScaled).unflatten(1, {kHeads, kSize});
    const Tensor scaled = at::rms_norm(heads, {kSize}, {}, kernels::kNormEpsilon);
    const Tensor expected = at::cat({scaled.flatten(1), exact.slice(1, kScaled)}, 1);
    expected.backward(gradient);

    const Tensor found = ops::head_norm(kernels, x.clone(), kHeads, kSize);
    EXPECT_LE(size_of(found - expected), 1e-6 * size_of(expected));
    ops::backpropagate(found, gradient.clone());
    EXPECT_LE(size_of(x.grad() - exact.grad()), 1e-6 * size_of(gradient));
  }
}

TEST(AgainstLibTorch, Adam) {
  for (const kernels::Kernels& kernels : {kernels::cpu_kernels(), kernels::Kernels{}}) {
    at::manual_seed(1);
    const Tensor weights = at::randn({1001});
    Tensor theirs = weights.to(at::kDouble).requires_grad_();
    torch::optim::Adam optimizer({theirs},
                                 torch::optim::AdamOptions(0.01).betas({0.9, 0.98}).eps(1e-9));
    ops::AdamBuffers buffers{weights, weights, at::zeros({1001}), at::zeros({1001}),
                             at::zeros({1001})};
    for (int64_t step = 1; step <= 10; ++step) {
      theirs.mutable_grad() = buffers.gradients.normal_().to(at::kDouble) / 7;
      optimizer.step();
      ops::adam(kernels, buffers,
                {.learning_rate = 0.01,
                 .beta1 = 0.9,
                 .beta2 = 0.98,
                 .epsilon = 1e-9,
                 .gradient_scale = 1.0 / 7,
                 .norm = at::ones({}, at::kDouble),
                 .steps = at::full({}, step, at::kLong)});
    }
    EXPECT_LE((weights - theirs).abs().max().item<double>(), 2e-6);
  }
}

}  // namespace
}  // namespace attend
