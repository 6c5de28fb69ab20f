#include "model/plan/op_checks.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <array>
#include <cmath>

#include "core/base/arithmetic.h"
#include "model/inputs.h"
#include "model/loss/consistency.h"
#include "model/loss/objective.h"
#include "model/ops/adam.h"
#include "model/ops/add_norm.h"
#include "model/ops/attention.h"
#include "model/ops/autograd.h"
#include "model/ops/bias_activation.h"
#include "model/ops/embed.h"
#include "model/ops/head_norm.h"
#include "model/ops/listed_logits.h"
#include "model/ops/loss_scale.h"
#include "model/ops/move_rows.h"
#include "model/ops/muon.h"
#include "model/ops/project.h"
#include "model/ops/rotary.h"
#include "model/ops/ssru.h"
#include "model/ops/top_tokens.h"
#include "model/parameters.h"

namespace attend {
namespace {

using at::Tensor;
using kernels::Kernels;
using Tensors = std::vector<Tensor>;

// Makes the random inputs of an OpTestCase. Two objects for the same case make the same values.
class TestCaseInputs {
 public:
  explicit TestCaseInputs(const OpTestCase& test)
      : test_(test), random_(test.seed), inputs_(Inputs(test.batch, test.seed).to(test.device)) {}

  const Inputs& inputs() const { return inputs_; }
  ops::Dropout dropout(double rate, uint32_t site = 3) const {
    return inputs_.decoder_input().dropout(rate, site);
  }

  Tensor floats(const Shape& shape) {
    const Tensor values = at::empty(shape, at::kFloat);
    for (float& value : std::span(values.data_ptr<float>(), values.numel())) {
      value = 4 * random_.uniform() - 2;
    }
    return values.to(test_.device);
  }

  // A random parameter. Its gradient does not start at zero, since ops must add to it.
  Parameter parameter(const Shape& shape, double scale = 1) {
    const Tensor weights = floats({elements_of(shape)}).mul(scale);
    const ops::FlatBuffers buffers{weights, weights.to(test_.dtype), floats({weights.numel()})};
    return parameters_.emplace_back(std::make_shared<ops::FlatBuffers>(buffers), 0, shape);
  }

  // A random activation whose gradient backward() returns. It is a copy, so an op may overwrite it.
  Tensor activation(int64_t rows, int64_t width) {
    return leaves_.emplace_back(floats({rows, width}).to(test_.dtype).requires_grad_()).clone();
  }
  Tensor target_activation(int64_t width) { return activation(test_.batch.target.size(), width); }

  Tensor scalar(double value) const {
    return at::full({}, value, at::dtype(at::kDouble).device(test_.device));
  }
  Tensor loss_scale() const { return test_.dtype == at::kHalf ? scalar(64) : Tensor(); }

  // A random activation, with a bias that counts as already added to it.
  ops::Projected projected(int64_t rows, int64_t width) {
    return {activation(rows, width), parameter({width})};
  }

  // Backpropagates a random gradient. Returns `output`, and the gradients of all inputs made so
  // far.
  Tensors backward(const Tensor& output) {
    Tensors results{output.detach().clone()};
    ops::backpropagate(output, floats(output.sizes().vec()).to(test_.dtype));
    for (const Tensor& leaf : leaves_) results.push_back(leaf.grad());
    for (const Parameter& parameter : parameters_) results.push_back(parameter.gradient());
    return results;
  }

 private:
  const OpTestCase& test_;
  Random random_;
  Inputs inputs_;
  Tensors leaves_;
  std::vector<Parameter> parameters_;
};

Tensors run_embed(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  const StackInput input = random.inputs().decoder_input();
  const int64_t d_model = test.model.d_model;
  const int64_t rows = std::min<int64_t>(test.vocabulary_size, 2048);  // more only take memory
  const Parameter table = random.parameter({rows, d_model}, 1 / std::sqrt(d_model));
  const Shape places{input.spans.longest, d_model};
  const ops::PositionTable positions = test.model.positions == Positions::kLearned
                                           ? ops::PositionTable{.learned = random.parameter(places)}
                                           : ops::PositionTable{.fixed = random.floats(places)};
  return random.backward(
      ops::embed(kernels, input.tokens.fmod(rows), input.positions, table, positions,
                 {random.dropout(test.model.dropout), random.dropout(/*cutoff*/ 0.1, /*site=*/4)},
                 token_space(test.model, test.vocabulary_size).start % rows));
}

Tensors run_add_norm(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  const ComputePlan plan{kernels};
  const int64_t width = test.model.d_model;
  const Tensor x = random.target_activation(width);
  ops::Branch branch{random.target_activation(width), random.parameter({width}),
                     random.dropout(test.model.dropout)};
  const WeightAndBias norm{random.parameter({width}), random.parameter({width})};
  if (test.model.norm == NormPlace::kPost) {
    return random.backward(ops::add_norm(plan, x, std::move(branch), norm));
  }
  ops::Shared skip(x);
  const Tensor normalized = ops::layer_norm(plan, skip, norm);
  return random.backward(ops::add_norm(plan, skip.tensor(), std::move(branch), {}).add(normalized));
}

Tensors run_bias_activation(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  Tensor projected = random.target_activation(test.model.d_ff);
  return random.backward(
      ops::bias_activation(kernels, std::move(projected), random.parameter({test.model.d_ff}),
                           test.model.activation, random.dropout(test.model.activation_dropout)));
}

// Forward only: its backward is bias_activation's, and rounding may flip a ReLU that is near zero.
Tensors run_relu_in_gemm(const Kernels& kernels, const OpTestCase& test) {
  const at::NoGradGuard no_gradients;
  TestCaseInputs random(test);
  const int64_t inputs = test.model.d_model;
  ops::Shared x(random.target_activation(inputs));
  const WeightAndBias inner{random.parameter({test.model.d_ff, inputs}, 1 / std::sqrt(inputs)),
                            random.parameter({test.model.d_ff})};
  return {ops::project_and_activate(kernels, x, inner, Activation::kRelu, {})};
}

Tensors run_rotary(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  const auto [heads, d_k, d_v] = kernels::heads_of(test.model);
  const int64_t head_size = round_up(d_k, 2);
  const StackInput input = random.inputs().decoder_input();
  return random.backward(
      ops::rotary(kernels, random.target_activation(heads * (2 * head_size + d_v)), 2 * heads,
                  input.positions, random.floats({input.spans.longest, head_size})));
}

Tensors run_head_norm(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  const auto [heads, d_k, d_v] = kernels::heads_of(test.model);
  return random.backward(
      ops::head_norm(kernels, random.target_activation(heads * (2 * d_k + d_v)), 2 * heads, d_k));
}

// Whole sentences, and then two steps of a search. The square keeps a cell that rounding puts on
// the other side of zero from changing the gradients.
Tensors run_ssru(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  const int64_t width = test.model.d_model;
  const StackInput input = random.inputs().decoder_input();
  const Parameter bias = random.parameter({width});
  Tensors results = random.backward(
      ops::ssru(kernels, random.target_activation(2 * width), bias, input.spans, input.positions)
          .square());
  const at::NoGradGuard no_gradients;
  Tensor cells;
  for (int step = 0; step < 2; ++step) {
    results.push_back(
        ops::ssru_step(kernels, random.target_activation(2 * width), bias, cells).add(cells));
  }
  return results;
}

Tensors run_listed_logits(const Kernels& kernels, const OpTestCase& test) {
  const at::NoGradGuard no_gradients;
  TestCaseInputs random(test);
  const int64_t d_model = test.model.d_model, rows = std::min<int64_t>(test.vocabulary_size, 2048);
  const int64_t sentences = test.batch.target.sentences();
  const auto below = [&](int64_t bound, const Shape& shape) {
    return random.floats(shape).abs().mul(1e4).to(at::kLong).remainder(bound);
  };
  constexpr int64_t kLongest = 21;
  Tensor lists = below(rows, {sentences, kLongest});
  lists.masked_fill_(at::arange(kLongest, lists.options()).ge(below(kLongest + 1, {sentences, 1})),
                     -1);
  const WeightAndBias output{random.parameter({rows, d_model}, 1 / std::sqrt(d_model)),
                             test.model.output_bias ? random.parameter({rows}) : Parameter()};
  const Tensor logits = ops::listed_logits(kernels, random.target_activation(d_model), output,
                                           {lists, below(sentences, {test.batch.target.size()})});
  return {logits.clamp_min(-20)};  // so that kNoLogit does not set the scale of the comparison
}

// Masked and unmasked self-attention, and attention over the source. Both ways to compute
// attention are checked, whichever a run would then prefer.
template <AttentionChoice kPreferred>
Tensors run_attention(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  const ComputePlan plan{.kernels = kernels, .attention = kPreferred};
  const kernels::Heads heads = kernels::heads_of(test.model);
  const int64_t q_width = heads.count * heads.key_size;
  const int64_t kv_width = q_width + heads.count * heads.value_size;
  const ops::SentenceSpans source = random.inputs().source().spans;
  const ops::SentenceSpans target = random.inputs().decoder_input().spans;
  const ops::Dropout dropout = random.dropout(test.model.attention_dropout);
  const int64_t rows = test.batch.target.size();
  const ops::Projected queries = random.projected(rows, q_width);
  const ops::ColumnBlock of_layer =  // the second of two layers' blocks, as in a decoder
      ops::split_columns(random.activation(test.batch.source.size(), 2 * kv_width), 2).back();
  Tensor sum = ops::attention(
      plan, queries, {of_layer.values, random.parameter({kv_width}), of_layer.gradient_memory},
      {heads, target, source, {}, dropout});
  for (const bool causal : {false, true}) {
    sum = sum.add(
        ops::attention(plan, random.projected(rows, q_width + kv_width), {},
                       {heads, target, target, {causal, test.model.attention_window}, dropout}));
  }
  Tensors results = random.backward(sum);
  // With one key, a query's gradient is zero because terms of about 1 cancel. Their rounding is
  // left, which must be judged at their size.
  Tensor& query_gradient = results[1];
  if (source.longest == 1) query_gradient = query_gradient.to(at::kFloat).add(1);
  return results;
}

// Attention over the source has no window, so it takes every path that self-attention does.
template <ops::AttentionPath kPath>
bool takes_path(const Kernels& kernels, const OpTestCase& test) {
  ops::AttentionKind kind = ops::self_attention_of(test.model, test.dtype);
  kind.window = 0;
  return why_not(kPath, kernels, kind) == nullptr;
}

Tensors run_cached_attention(const Kernels& kernels, const OpTestCase& test) {
  const at::NoGradGuard no_gradients;
  TestCaseInputs random(test);
  const kernels::Heads heads = kernels::heads_of(test.model);
  const int64_t rows = test.batch.target.sentences();
  const int64_t cached = test.batch.target.size();
  const Tensor queries = random.activation(rows, heads.count * heads.key_size);
  const Tensor cache = random.activation(cached, heads.count * (heads.key_size + heads.value_size));
  const Tensor history =
      random.floats({rows, test.batch.target.longest()}).abs().mul(1000).to(at::kInt);
  return {ops::cached_attention(kernels, queries, cache, history.remainder(cached), heads)};
}

// In two chunks, of so few rows that the reference's copies of all logits stay small.
template <int kPasses>
Tensors run_output_loss(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  const int64_t tokens = std::min<int64_t>(test.batch.target.size(), 256 / kPasses);
  const ComputePlan plan{.kernels = kernels, .logit_rows = kPasses * ceil_div(tokens, 2)};
  const int64_t d_model = test.model.d_model;
  std::vector<ForwardResult> passes(kPasses);
  for (ForwardResult& pass : passes) pass.hidden = random.activation(tokens, d_model);
  const int64_t rows = (test.vocabulary_size + 8) / 8 * 8;
  ops::WeightAndBias output{random.parameter({rows, d_model}, 1 / std::sqrt(d_model))};
  if (test.model.output_bias) output.bias = random.parameter({rows}, 1);
  // As targets, the decoder's inputs have the rows that count for nothing.
  const Tensor targets = random.inputs().decoder_input().tokens.slice(0, 0, tokens);
  Objective objective(/*label_smoothing=*/0.1);
  if (kPasses == 2) objective.add(1.5, std::make_shared<Consistency>(/*token_cutoff=*/0));
  Tensor sums = random.floats({1 + kPasses}).to(at::kDouble);
  Tensors results = sums.unbind();
  OutputHead head{output, test.vocabulary_size, test.vocabulary_size};
  Objective::Batch batch{plan, head, random.inputs(), targets, random.loss_scale()};
  const auto add_losses = [&] {
    for (const ForwardResult& gradient : objective.add_losses(batch, passes, sums))
      results.push_back(gradient.hidden);
  };
  add_losses();

  // A sampled softmax over every other row: targets, pieces that count 3 times, and one of padding.
  const int64_t columns = rows / 2, kept = std::min<int64_t>(7, columns - 1);
  batch.targets = targets.remainder(kept).masked_fill(targets.lt(0), kNoToken);
  batch.sample = {at::arange(0, rows, 2, targets.options()),
                  at::full({columns}, 3, at::dtype(at::kFloat).device(test.device))};
  batch.sample.multiplicities.slice(0, 0, kept).fill_(1);
  batch.sample.multiplicities.slice(0, -1).zero_();
  head.classes = kept + 3 * (columns - kept - 1);
  add_losses();

  results.push_back(output.weight.gradient());
  if (output.bias.defined()) results.push_back(output.bias.gradient());
  return results;
}

Tensors run_top_tokens(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  const int64_t width = round_up(test.vocabulary_size + 1, test.seed % 2 == 0 ? 8 : 3);
  const Tensor logits = random.floats({test.batch.target.sentences(), width})
                            .mul(10)
                            .to(test.dtype)
                            .slice(1, 0, test.vocabulary_size);
  const ops::TopTokens top =
      ops::top_tokens(kernels, logits, std::min<int64_t>(1 + test.seed % 12, test.vocabulary_size),
                      /*extra_token=*/1);
  // Tokens with equal logits may come in any order, so their logits are compared, not their ids.
  return {top.values, logits.gather(1, top.tokens), top.extra_value};
}

// With two readers of one input, so that one adds to the other's gradient.
Tensors run_project(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  const int64_t inputs = test.model.d_model;
  ops::Shared x(random.target_activation(inputs));
  const Parameter weight = random.parameter({test.model.d_ff, inputs}, 1 / std::sqrt(inputs));
  const Tensor first = ops::project(kernels, x, weight);
  return random.backward(
      ops::project(kernels, x.tensor(), weight, random.parameter({test.model.d_ff})).add(first));
}

// Three steps with a skipped one among them. The later ones clip, decay and average.
template <bool kIsMuon>
Tensors run_optimizer(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  const Shape size{test.batch.target.size() * test.model.d_model};
  const Parameter weights = random.parameter(size);
  ops::AdamBuffers buffers{weights.value(), weights.compute_value(), weights.gradient(),
                           random.floats(size), random.floats(size).square()};
  const at::TensorOptions on_device = at::device(test.device);
  ops::AdamStep step{.learning_rate = 0.5,
                     .beta1 = 0.9,
                     .beta2 = 0.98,
                     .epsilon = 1e-2,
                     .gradient_scale = 0.5,
                     .norm = at::zeros({}, on_device.dtype(at::kDouble)),
                     .steps = at::zeros({}, on_device.dtype(at::kLong))};
  const Tensor average = random.floats(size);
  for (const double start : {1.0, double{NAN}, 0.0, 0.0}) {
    Tensor squared_norm = random.scalar(start);
    buffers.gradients.add_(random.floats(size));
    const Tensor loss_scale = random.loss_scale();
    if (loss_scale.defined()) buffers.gradients.mul_(loss_scale);
    ops::unscale_and_add_squares(kernels, buffers.gradients, loss_scale, squared_norm);
    ops::norm_and_count(kernels, squared_norm, step.gradient_scale, step.norm, step.steps);
    if (kIsMuon) {  // without the iterations, which are only GEMMs and would magnify rounding
      ops::muon(kernels, {&buffers, 1}, {size[0], 1}, step, /*iterations=*/{});
    } else {
      ops::adam(kernels, buffers, step);
    }
    step.clip_norm = 0.2 * std::sqrt(size[0]);  // about a third of the norm
    step.weight_decay = 0.3;
    step.moving_average_decay = 0.6;
    buffers.moving_average = average;
  }
  return {step.norm,
          step.steps,
          buffers.weights,
          buffers.compute_weights,
          buffers.gradients,
          buffers.first_moments,
          buffers.second_moments,
          average};
}

// From just before the scale grows, at its ceiling, at its floor and between.
Tensors run_loss_scale(const Kernels& kernels, const OpTestCase& test) {
  const TestCaseInputs inputs(test);
  Tensors results;
  for (const double scale : {ops::kLargestLossScale, 8.0, ops::kLeastLossScale}) {
    for (const auto& [loss, norm] :
         {std::pair<double, double>(1, 1), {1, INFINITY}, {1, NAN}, {NAN, NAN}}) {
      Tensor state =
          at::stack({inputs.scalar(scale), inputs.scalar(ops::kStepsToGrowLossScale - 2)});
      for (int step = 0; step < 2; ++step) {
        ops::update_loss_scale(kernels, inputs.scalar(loss), inputs.scalar(norm), state);
        results.push_back(state.add(0.01).log2());
      }
    }
  }
  return {at::stack(results)};
}

Tensors run_move_rows(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs inputs(test);
  const int64_t rows = test.batch.target.size();
  const Tensor order = at::arange(2 * rows - 1, 0, -2).to(test.device);
  Tensor table = inputs.floats({2 * rows, test.model.d_model});
  Tensor packed = inputs.floats({rows, test.model.d_model});
  ops::pack_rows(kernels, table, order, packed);
  ops::unpack_rows(kernels, inputs.floats({rows, test.model.d_model}), order, table);
  return {packed, table};
}

// The check of the op that uses these members of Kernels.
template <auto... kMembers>
constexpr OpCheck check_of(std::string_view name, decltype(OpCheck::run) run,
                           bool is_for_training_only = false) {
  return {name, run,
          [](const Kernels& set, const OpTestCase&) {
            return (static_cast<bool>(set.*kMembers) || ...);
          },
          [](Kernels& set) { ((set.*kMembers = {}), ...); }, is_for_training_only};
}

}  // namespace

PackedBatch random_batch(Random& random, int64_t sentences, int64_t longest,
                         int64_t vocabulary_size) {
  PackedBatch batch{.first_source_token = static_cast<int64_t>(random.below(1000)),
                    .first_target_token = static_cast<int64_t>(random.below(1000))};
  for (int64_t i = 0; i < sentences; ++i) {
    for (PackedSentences* side : {&batch.source, &batch.target}) {
      TokenIds words(i == 0 ? 0 : random.below(longest));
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
    const Tensor right = expected[i].detach().to(at::kFloat);
    const double error = found[i].detach().sub(right).abs_().max().item<double>() /
                         std::max(right.abs().max().item<double>(), kFloor);
    largest = std::isnan(error) ? INFINITY : std::max(largest, error);
  }
  return largest;
}

double OpCheck::difference(const Kernels& kernels, const OpTestCase& test) const {
  return largest_difference(run(kernels, test), run(Kernels{}, test));
}

std::span<const OpCheck> all_op_checks() {
  using enum ops::AttentionPath;
  constexpr bool kTraining = true;
  static constexpr std::array checks{
      // First, since the later ops rely on the column sums that it checks.
      check_of<&Kernels::gemm, &Kernels::column_sums>("project", run_project),
      check_of<&Kernels::embed>("embed", run_embed),
      check_of<&Kernels::move_rows>("move_rows", run_move_rows, kTraining),
      OpCheck{"add_norm", run_add_norm,
              [](const Kernels& set, const OpTestCase& test) {
                return ops::fuses_add_norm(set, test.model.d_model);
              },
              [](Kernels& set) { set.add_norm.reset(); }},
      check_of<&Kernels::bias_activation>("bias_activation", run_bias_activation),
      check_of<&Kernels::relu_in_gemm>("relu_in_gemm", run_relu_in_gemm),
      OpCheck{"rotary", run_rotary,
              [](const Kernels& set, const OpTestCase& test) {
                return set.rotary && test.model.rotary;
              },
              [](Kernels& set) { set.rotary = nullptr; }},
      OpCheck{"head_norm", run_head_norm,
              [](const Kernels& set, const OpTestCase& test) {
                return set.head_norm && test.model.qk_norm != QkNorm::kOff;
              },
              [](Kernels& set) { set.head_norm.reset(); }},
      OpCheck{"ssru", run_ssru,
              [](const Kernels& set, const OpTestCase& test) {
                return set.ssru && test.model.has_ssru();
              },
              [](Kernels& set) { set.ssru.reset(); }},
      OpCheck{"attention", run_attention<AttentionChoice::kAttend>, takes_path<kFused>,
              [](Kernels& set) { set.attention.reset(); }},
      OpCheck{"library_attention", run_attention<AttentionChoice::kLibrary>, takes_path<kLibrary>,
              [](Kernels& set) { set.library_attention = false; }},
      check_of<&Kernels::cached_attention>("cached_attention", run_cached_attention),
      check_of<&Kernels::cross_entropy, &Kernels::totals>("output_loss", run_output_loss<1>,
                                                          kTraining),
      check_of<&Kernels::consistency>("consistency", run_output_loss<2>, kTraining),
      check_of<&Kernels::listed_logits>("listed_logits", run_listed_logits),
      check_of<&Kernels::top_tokens>("top_tokens", run_top_tokens),
      check_of<&Kernels::adam, &Kernels::sum_of_squares, &Kernels::norm_and_count>(
          "adam", run_optimizer<false>, kTraining),
      OpCheck{"loss_scale", run_loss_scale,
              [](const Kernels& set, const OpTestCase& test) {
                return set.update_loss_scale && test.dtype == at::kHalf;
              },
              [](Kernels& set) { set.update_loss_scale = nullptr; }, kTraining},
      check_of<&Kernels::muon_momentum, &Kernels::muon_update>("muon", run_optimizer<true>,
                                                               kTraining),
  };
  return checks;
}

}  // namespace attend
