#include "train/self_check.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/zeros.h>

#include <algorithm>

#include "core/base/log.h"
#include "model/ops/gemm.h"
#include "train/forward_backward.h"

namespace attend {
namespace {

constexpr std::string_view kGemmCheck = "matrix_product";  // has nothing to fall back on

// As in a run, a shape is captured that has never run eagerly. The batch that is compared is
// another of that shape: stale tokens, offsets or dropout keys would show.
double replay_difference(const kernels::Kernels& kernels, const Trial& trial) {
  ModelConfig config = trial.model;
  config.encoder_layers = config.decoder_layers = 1;
  // A whole vocabulary would only take memory and time here.
  const int64_t vocabulary_size = std::min<int64_t>(trial.vocabulary_size, 1000);
  PackedBatch compared = trial.batch;
  for (PackedSentences* side : {&compared.source, &compared.target}) {
    for (TokenId& token : side->tokens) token %= vocabulary_size;
  }
  config.pad_token = PadToken::kNone;
  Transformer model(config, vocabulary_size, kernels);
  model.parameters().allocate(trial.device, trial.dtype, /*with_gradients=*/true);
  model.parameters().initialize(trial.seed);
  const at::Tensor& gradients = model.parameters().buffers().gradients;
  const int64_t middle = model.parameters().decoder.layers.front().first_offset;

  const at::Tensor sums = at::zeros({2}, at::dtype(at::kDouble).device(trial.device));
  const auto results = [&](ForwardBackward& step, const PackedBatch& batch, uint64_t key) {
    gradients.zero_();
    sums.zero_();
    at::Tensor at_middle;
    step.run(batch, key, [&](int64_t offset) {
      if (offset == middle) at_middle = gradients.slice(0, middle).clone();
    });
    std::vector found{sums.clone(), at_middle};
    for (const FlatLayout::Entry& entry : model.parameters().layout().entries()) {
      found.push_back(gradients.narrow(0, entry.offset, entry.elements()).clone());
    }
    return found;
  };
  PackedBatch reversed = compared;
  for (PackedSentences* side : {&reversed.source, &reversed.target}) {
    std::ranges::reverse(side->tokens);
    std::ranges::reverse(side->offsets);
    for (int32_t& offset : side->offsets) offset = side->size() - offset;
  }
  ForwardBackward step(model, /*smoothing=*/0.1, sums, /*use_graphs=*/true, {middle, 0});
  PackedBatch larger = compared;
  for (int64_t pair = 0; pair < 16; ++pair) {
    for (PackedSentences* side : {&larger.source, &larger.target}) side->add({}, 0);
  }
  results(step, larger, 0);
  results(step, reversed, 1);
  const int64_t earlier_replays = step.replays();
  const std::vector<at::Tensor> replayed = results(step, compared, 2);
  if (step.replays() == earlier_replays) throw Error("no graph was replayed");
  step.release_graphs();  // so the next runs eagerly
  return largest_difference(replayed, results(step, compared, 2));
}

// Fused and reference ops share this product, so no check would notice it going wrong.
double mixed_gemm_difference(const Trial& trial) {
  const auto pattern = [&](int64_t rows, int64_t columns) {
    return at::arange(rows * columns, at::dtype(at::kFloat).device(trial.device))
        .square()
        .sin()
        .view({rows, columns});
  };
  const at::Tensor a = pattern(24, 40).to(trial.dtype).t();
  const at::Tensor b = pattern(24, 56).to(trial.dtype);
  const at::Tensor sum = pattern(40, 56);
  const at::Tensor expected = sum.add(a.to(at::kDouble).mm(b.to(at::kDouble)));
  ops::accumulate_gemm({}, sum, a, b);
  return largest_difference({&sum, 1}, {&expected, 1});
}

CheckResult check_on_all_ranks(World* world, std::string_view name, const Trial& trial,
                               const std::function<double()>& measure) {
  CheckResult result{std::string(name)};
  try {
    const double difference = measure();
    result.passed = difference <= trial.tolerance();
    result.detail =
        fmt::format("differs by {:.1e}, where {:.0e} is allowed", difference, trial.tolerance());
  } catch (const std::exception& error) {
    result.detail = message_of(error);
  }
  if (world == nullptr || world->size() == 1) return result;
  const auto failed = static_cast<int>(world->min(result.passed ? world->size() : world->rank()));
  if (failed == world->size()) return result;
  return {result.name, false,
          fmt::format("on rank {}, {}", failed, world->broadcast(result.detail, failed))};
}

}  // namespace

ops::AttentionPath self_attention_path(const kernels::Kernels& kernels, const ModelConfig& model,
                                       at::ScalarType dtype) {
  return ops::attention_path(kernels, kernels::heads_of(model), dtype, model.attention_window,
                             model.attention_dropout > 0);
}

Trial trial_for(const ModelConfig& model, int64_t vocabulary_size, at::Device device,
                at::ScalarType dtype, bool trains) {
  Random random(derive_key("self-check", {}));
  const int64_t longest = std::min<int64_t>(80, model.length_limit());
  // On a GPU, enough rows for a second round of the backward kernels' grids.
  const int64_t sentences = device.is_cuda() && trains ? 5000 / longest : 12;
  Trial trial{model,  vocabulary_size, random_batch(random, sentences, longest, vocabulary_size),
              device, dtype,           /*seed=*/0,
              trains};
  if (!trains) trial.model = model.with_dropout_of({.dropout = 0});
  return trial;
}

std::vector<CheckResult> check_fast_paths(World* world, const Trial& trial, FastPaths& paths) {
  std::vector results{
      check_on_all_ranks(world, kGemmCheck, trial, [&] { return mixed_gemm_difference(trial); })};
  for (const OpCheck& check : all_op_checks()) {
    if (!check.is_fused(paths.kernels, trial) || (check.is_for_training_only && !trial.trains))
      continue;
    results.push_back(check_on_all_ranks(world, check.name, trial,
                                         [&] { return check.difference(paths.kernels, trial); }));
    if (!results.back().passed) check.switch_off(paths.kernels);
  }
  // Reference attention pads each sentence to the longest, and a graph must allow for a long one.
  paths.graphs = paths.graphs && self_attention_path(paths.kernels, trial.model, trial.dtype) !=
                                     ops::AttentionPath::kReference;
  if (paths.graphs) {
    results.push_back(check_on_all_ranks(world, "cuda_graphs", trial,
                                         [&] { return replay_difference(paths.kernels, trial); }));
    paths.graphs = results.back().passed;
  }
  return results;
}

void keep_what_works(World* world, const Trial& trial, KernelChoice choice, FastPaths& paths) {
  for (const auto& [name, passed, detail] : check_fast_paths(world, trial, paths)) {
    if (passed) continue;
    const std::string failure = fmt::format("{} failed its self-check ({})", name, detail);
    if (name == kGemmCheck) throw JointError(kFailed, failure + ". Try train.precision=fp32");
    if (choice == KernelChoice::kFused) {
      throw JointError(kFailed, failure + ". train.kernels=auto goes on without it");
    }
    log::warn("{}, and is switched off: results stay right, but come slower", failure);
  }
}

}  // namespace attend
