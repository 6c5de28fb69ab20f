#include "model/twins.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>

#include <array>
#include <cmath>

#include "model/inputs.h"
#include "model/ops/adam.h"
#include "model/ops/add_norm.h"
#include "model/ops/attention.h"
#include "model/ops/autograd.h"
#include "model/ops/bias_activation.h"
#include "model/ops/embed.h"
#include "model/ops/output_loss.h"
#include "model/ops/project.h"
#include "model/ops/top_tokens.h"
#include "model/parameters.h"

namespace attend {
namespace {

using at::Tensor;
using kernels::Kernels;
using Tensors = std::vector<Tensor>;

// The inputs of a trial: the same each time it is made.
class Bench {
 public:
  explicit Bench(const Trial& trial)
      : trial_(trial),
        random_(trial.seed),
        inputs_(Inputs(trial.batch, trial.seed).to(trial.device)) {}

  const Inputs& inputs() const { return inputs_; }
  ops::Dropout dropout(double rate) const {
    return {rate, /*site=*/3, inputs_.decoder_input().noise};
  }

  Tensor floats(const Shape& shape) {
    const Tensor values = at::empty(shape, at::kFloat);
    for (float& value : std::span(values.data_ptr<float>(), values.numel())) {
      value = 4 * random_.uniform() - 2;
    }
    return values.to(trial_.device);
  }

  // Its gradient does not start at zero, since ops must add to it.
  Parameter parameter(const Shape& shape, double scale = 1) {
    const Tensor weights = floats({elements_of(shape)}).mul(scale);
    const ops::FlatBuffers buffers{weights, weights.to(trial_.dtype), floats({weights.numel()})};
    return parameters_.emplace_back(std::make_shared<ops::FlatBuffers>(buffers), 0, shape);
  }

  // A copy, which an op may overwrite, of an activation whose gradient is kept.
  Tensor activation(int64_t rows, int64_t width) {
    return leaves_.emplace_back(floats({rows, width}).to(trial_.dtype).requires_grad_()).clone();
  }
  Tensor target_activation(int64_t width) { return activation(trial_.batch.target.size(), width); }

  Tensors with_gradients(Tensors results) const {
    for (const Tensor& leaf : leaves_) results.push_back(leaf.grad());
    for (const Parameter& parameter : parameters_) results.push_back(parameter.gradient());
    return results;
  }

  Tensors backward(const Tensor& output) {
    const Tensor values = output.detach().clone();
    ops::backpropagate(output, floats(output.sizes().vec()).to(trial_.dtype));
    return with_gradients({values});
  }

 private:
  const Trial& trial_;
  Random random_;
  Inputs inputs_;
  Tensors leaves_;
  std::vector<Parameter> parameters_;
};

Tensors run_embed(const Kernels& kernels, const Trial& trial) {
  Bench bench(trial);
  const Sentences input = bench.inputs().decoder_input();
  const int64_t d_model = trial.model.d_model;
  const Parameter table = bench.parameter({trial.vocabulary_size, d_model}, 1 / std::sqrt(d_model));
  const Shape places{input.spans.longest, d_model};
  const ops::PositionTable positions = trial.model.positions == Positions::kLearned
                                           ? ops::PositionTable{.learned = bench.parameter(places)}
                                           : ops::PositionTable{.fixed = bench.floats(places)};
  return bench.backward(ops::embed(kernels, input.tokens, input.positions, table, positions,
                                   bench.dropout(trial.model.dropout)));
}

Tensors run_add_norm(const Kernels& kernels, const Trial& trial) {
  Bench bench(trial);
  const int64_t width = trial.model.d_model;
  const Tensor x = bench.target_activation(width);
  const ops::Branch branch{bench.target_activation(width), bench.parameter({width}),
                           bench.dropout(trial.model.dropout)};
  const WeightAndBias norm{bench.parameter({width}), bench.parameter({width})};
  return bench.backward(
      trial.model.norm == NormPlace::kPost
          ? ops::add_norm(kernels, x, branch, norm)
          : ops::add_norm(kernels, ops::add_norm(kernels, x, {}, norm), branch, {}));
}

Tensors run_bias_activation(const Kernels& kernels, const Trial& trial) {
  Bench bench(trial);
  const Tensor product = bench.target_activation(trial.model.d_ff);
  return bench.backward(ops::bias_activation(kernels, product, bench.parameter({trial.model.d_ff}),
                                             trial.model.activation,
                                             bench.dropout(trial.model.activation_dropout)));
}

// Masked and unmasked self-attention, and attention over the source.
Tensors run_attention(const Kernels& kernels, const Trial& trial) {
  Bench bench(trial);
  const kernels::Heads heads = kernels::heads_of(trial.model);
  const int64_t q_width = heads.count * heads.key_size;
  const int64_t kv_width = q_width + heads.count * heads.value_size;
  const ops::Spans source = bench.inputs().source().spans;
  const ops::Spans target = bench.inputs().decoder_input().spans;
  const ops::Dropout dropout = bench.dropout(trial.model.attention_dropout);
  const Tensor queries = bench.target_activation(q_width);
  Tensor sum =
      ops::attention(kernels, queries, bench.activation(trial.batch.source.size(), kv_width),
                     {heads, target, source, {}, dropout});
  for (const bool causal : {false, true}) {
    sum = sum.add(
        ops::attention(kernels, bench.target_activation(q_width + kv_width), {},
                       {heads, target, target, {causal, trial.model.attention_window}, dropout}));
  }
  return bench.backward(sum);
}

Tensors run_cached_attention(const Kernels& kernels, const Trial& trial) {
  const at::NoGradGuard no_gradients;
  Bench bench(trial);
  const kernels::Heads heads = kernels::heads_of(trial.model);
  const int64_t rows = trial.batch.target.sentences();
  const int64_t cached = trial.batch.target.size();
  const Tensor queries = bench.activation(rows, heads.count * heads.key_size);
  const Tensor cache = bench.activation(cached, heads.count * (heads.key_size + heads.value_size));
  const Tensor history =
      bench.floats({rows, trial.batch.target.longest()}).abs().mul(1000).to(at::kInt);
  return {ops::cached_attention(kernels, queries, cache, history.remainder(cached), heads)};
}

Tensors run_output_loss(const Kernels& kernels, const Trial& trial) {
  Bench bench(trial);
  const int64_t d_model = trial.model.d_model;
  const Tensor hidden = bench.target_activation(d_model);
  const int64_t rows = (trial.vocabulary_size + 8) / 8 * 8;
  ops::WeightAndBias output{bench.parameter({rows, d_model}, 1 / std::sqrt(d_model))};
  if (trial.model.output_bias) output.bias = bench.parameter({rows}, 1);
  // As targets, the decoder's inputs have the rows that count for nothing.
  const ops::Loss loss = ops::output_loss(kernels, hidden, output, trial.vocabulary_size,
                                          bench.inputs().decoder_input().tokens, /*smoothing=*/0.1);
  Tensors results{loss.sums[0], loss.sums[1], loss.hidden_gradient, output.weight.gradient()};
  if (output.bias.defined()) results.push_back(output.bias.gradient());
  return results;
}

Tensors run_top_tokens(const Kernels& kernels, const Trial& trial) {
  Bench bench(trial);
  const Tensor logits = bench.floats({trial.batch.target.sentences(), trial.vocabulary_size + 3})
                            .mul(10)
                            .slice(1, 0, trial.vocabulary_size);
  const ops::TopTokens top = ops::top_tokens(
      kernels, logits, std::min<int64_t>(1 + trial.seed % 12, trial.vocabulary_size), /*also=*/1);
  return {top.values, logits.gather(1, top.tokens), top.of_also};  // equals may come in any order
}

Tensors run_project(const Kernels& kernels, const Trial& trial) {
  Bench bench(trial);
  const int64_t inputs = trial.model.d_model;
  const Tensor x = bench.target_activation(inputs);
  const Parameter weight = bench.parameter({trial.model.d_ff, inputs}, 1 / std::sqrt(inputs));
  return bench.backward(ops::project(kernels, x, weight, bench.parameter({trial.model.d_ff})));
}

// Two updates with a skipped one between them.
Tensors run_adam(const Kernels& kernels, const Trial& trial) {
  Bench bench(trial);
  const Shape size{trial.batch.target.size() * trial.model.d_model};
  const Parameter weights = bench.parameter(size);
  const ops::AdamBuffers buffers{weights.value(), weights.operand(), weights.gradient(),
                                 bench.floats(size), bench.floats(size).square()};
  const Tensor norm = ops::sum_of_squares(kernels, buffers.gradients);
  for (const auto& [updates, factor] : {std::pair(1, 1.0), {1, NAN}, {2, 1.0}}) {
    ops::adam(kernels, buffers,
              {.learning_rate = 0.5,
               .beta1 = 0.9,
               .beta2 = 0.98,
               .epsilon = 1e-2,
               .gradient_scale = 0.5,
               .squared_norm = norm.mul(factor),
               .updates = at::full({}, updates, norm.options().dtype(at::kLong))});
  }
  return {norm, buffers.weights, buffers.operands, buffers.first_moments, buffers.second_moments};
}

// The twin of the op that uses these members of Kernels.
template <auto... kMembers>
constexpr Twin twin_of(std::string_view name, decltype(Twin::run) run) {
  return {
      name, run,
      [](const Kernels& set, const Trial&) { return (static_cast<bool>(set.*kMembers) || ...); },
      [](Kernels& set) { ((set.*kMembers = {}), ...); }};
}

bool uses_library_attention(const Kernels& set, const Trial& trial) {
  // A window leaves it the attention over the source.
  return set.library_attention && trial.model.attention_dropout == 0 &&
         ops::suits_library(kernels::heads_of(trial.model), /*window=*/0);
}

}  // namespace

PackedBatch random_batch(Random& random, int64_t sentences, int64_t longest,
                         int64_t vocabulary_size) {
  PackedBatch batch{.first_source_token = static_cast<int64_t>(random.below(1000)),
                    .first_target_token = static_cast<int64_t>(random.below(1000))};
  for (int64_t i = 0; i < sentences; ++i) {
    for (PackedSentences* side : {&batch.source, &batch.target}) {
      Sentence words(i == 0 ? 0 : random.below(longest));
      for (TokenId& word : words) word = random.below(vocabulary_size);
      side->add(words, /*end=*/0);
    }
  }
  return batch;
}

double largest_difference(std::span<const Tensor> found, std::span<const Tensor> expected) {
  constexpr double kFloor = 0.1;  // some gradients are truly zero, among inputs of about 1
  double largest = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    const Tensor right = expected[i].detach().to(at::kDouble);
    const double error = found[i].detach().to(at::kDouble).sub(right).abs().max().item<double>() /
                         std::max(right.abs().max().item<double>(), kFloor);
    largest = std::isnan(error) ? INFINITY : std::max(largest, error);
  }
  return largest;
}

double Twin::difference(const Kernels& kernels, const Trial& trial) const {
  return largest_difference(run(kernels, trial), run(Kernels{}, trial));
}

std::span<const Twin> all_twins() {
  static constexpr std::array twins{
      twin_of<&Kernels::embed>("embed", run_embed),
      twin_of<&Kernels::add_norm>("add_norm", run_add_norm),
      twin_of<&Kernels::bias_activation>("bias_activation", run_bias_activation),
      twin_of<&Kernels::attention>("attention", run_attention),
      Twin{"library_attention", run_attention, uses_library_attention,
           [](Kernels& set) { set.library_attention = false; }},
      twin_of<&Kernels::cached_attention>("cached_attention", run_cached_attention),
      twin_of<&Kernels::cross_entropy>("output_loss", run_output_loss),
      twin_of<&Kernels::top_tokens>("top_tokens", run_top_tokens),
      twin_of<&Kernels::product>("project", run_project),
      twin_of<&Kernels::adam, &Kernels::sum_of_squares>("adam", run_adam),
  };
  return twins;
}

}  // namespace attend
