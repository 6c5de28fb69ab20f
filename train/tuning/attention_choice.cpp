#include "train/tuning/attention_choice.h"

#include <ATen/ops/zeros.h>

#include <cmath>
#include <optional>

#include "core/base/log.h"
#include "core/device/gpu.h"
#include "model/fixed_shape.h"
#include "model/inputs.h"
#include "model/ops/autograd.h"

namespace attend {
namespace {

// Log-normal lengths with a mean of about 29 tokens, like WMT14's.
PackedBatch sentences_like_wmt(int64_t tokens) {
  Random random(derive_key("attention timing", {}));
  PackedBatch batch;
  while (batch.source.size() < tokens) {
    const auto length = static_cast<int64_t>(std::exp(3.2 + 0.55 * random.normal()));
    batch.source.add(TokenIds(std::min<int64_t>(length, 250)), 0);
  }
  batch.target = batch.source;
  return batch;
}

double attention_seconds(const ComputePlan& plan, const ModelConfig& model, int64_t tokens,
                         at::TensorOptions options) {
  constexpr int kRounds = 10;
  const PackedBatch batch = sentences_like_wmt(tokens);
  Inputs inputs(batch);
  // The library's grid and workspace grow with this bound.
  if (plan.cuda_graphs) inputs.assume_longest(fixed_shape_for(batch.shape(), INT32_MAX).longest);
  const ops::SentenceSpans spans = inputs.to(options.device()).source().spans;
  const kernels::Heads heads = kernels::heads_of(model);
  const int64_t width = heads.count * (2 * heads.key_size + heads.value_size);
  const at::Tensor qkv = at::zeros({batch.source.size(), width}, options);
  const at::Tensor gradient =
      at::zeros({batch.source.size(), heads.count * heads.value_size}, options);
  const at::Tensor bias = at::zeros({width}, options.dtype(at::kFloat));
  const ops::FlatBuffers buffers{bias, bias, bias};
  // As in a model: with the bias's gradient, and from an input that keeps no gradient of its own.
  const auto layer = [&] {
    const ops::Projected input{
        ops::differentiable(qkv, {}, [](const at::Tensor&) { return std::vector<at::Tensor>{}; }),
        {std::make_shared<ops::FlatBuffers>(buffers), 0, {width}}};
    ops::backpropagate(ops::attention(plan, input, {}, {heads, spans, spans}), gradient);
  };
  const auto rounds = [&] {
    for (int round = 0; round < kRounds; ++round) layer();
  };

  layer();  // loads the kernels
  gpu::GraphMemory memory;
  std::optional<gpu::Graph> graph;
  if (plan.cuda_graphs) {
    gpu::release_cached_memory();
    graph.emplace(memory);
    rounds();
    graph->end_capture();
  }
  // The best of a few, since a card that was idle takes a moment to reach its speed.
  double best = INFINITY;
  for (int trial = 0; trial < 3; ++trial) {
    best = std::min(best, gpu::seconds_of([&] { graph ? graph->replay() : rounds(); }));
  }
  return best / kRounds;
}

}  // namespace

AttentionChoice AttentionTimes::faster() const {
  return library_seconds < attend_seconds ? AttentionChoice::kLibrary : AttentionChoice::kAttend;
}

std::string AttentionTimes::describe() const {
  return fmt::format("Attention over {} tokens: attend's takes {:.3f} ms, LibTorch's {:.3f} ms",
                     tokens, 1e3 * attend_seconds, 1e3 * library_seconds);
}

bool both_attentions_apply(const ComputePlan& plan, const ModelConfig& model) {
  const ops::AttentionKind kind = ops::self_attention_of(model, plan.dtype);
  return why_not(ops::AttentionPath::kFused, plan.kernels, kind) == nullptr &&
         why_not(ops::AttentionPath::kLibrary, plan.kernels, kind) == nullptr;
}

AttentionTimes time_attention(World& world, const Config& config, const ComputePlan& plan,
                              at::Device device) {
  constexpr int64_t kEnoughToFillAnyCard = 25'000;
  const int64_t tokens =
      std::min({config.data.batch_tokens / world.size() + 1,
                config.runtime.micro_batch_tokens.value_or(INT64_MAX), kEnoughToFillAnyCard});
  const auto seconds = [&](bool of_library) -> double {
    ComputePlan one = plan;
    one.attention = of_library ? AttentionChoice::kLibrary : AttentionChoice::kAttend;
    try {
      return attention_seconds(one, config.model, tokens, at::dtype(plan.dtype).device(device));
    } catch (const std::exception& error) {
      log::warn("timing attention failed: {}", message_of(error));
      return INFINITY;
    }
  };
  std::array sums{seconds(false), seconds(true)};
  world.sum(sums);
  return {tokens, sums[0] / world.size(), sums[1] / world.size()};
}

}  // namespace attend
