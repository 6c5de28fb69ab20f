#include "model/transformer.h"

#include <ATen/core/grad_mode.h>

#include "core/base/activity.h"
#include "model/ops/add_norm.h"
#include "model/ops/attention.h"
#include "model/ops/autograd.h"
#include "model/ops/bias_activation.h"
#include "model/ops/embed.h"
#include "model/ops/head_norm.h"
#include "model/ops/project.h"
#include "model/ops/rotary.h"

namespace attend {
namespace {

using at::Tensor;

// Returns x. When backward gets here the gradients from `offset` on are complete, and `ready` lets
// them travel to the other ranks while backward does the earlier layers.
Tensor announce_gradients(int64_t offset, const Tensor& x, const GradientsReady& ready) {
  if (!ready || !x.requires_grad()) return x;
  return ops::on_backward(x, [ready, offset] { ready(offset); });
}

// For as long as the result lives, autograd records only if `is_needed`: not below all that is
// trained.
at::AutoGradMode backward_if(bool is_needed) {
  return {is_needed && at::GradMode::is_enabled()};
}

}  // namespace

Transformer::Transformer(const ModelConfig& config, int64_t vocabulary_size,
                         const kernels::Kernels& kernels, std::vector<std::string> freeze,
                         int64_t ranks)
    : config_(config),
      vocabulary_size_(vocabulary_size),
      kernels_(kernels),
      heads_(kernels::heads_of(config)),
      parameters_(config, vocabulary_size, std::move(freeze), ranks),
      sinusoids_(config.d_model, config.positions),
      rotations_(config.key_size()) {}

// The paper's Figure 1: its left half, its right half, and the top.

Tensor Transformer::encode(const Sentences& source, const GradientsReady& ready) const {
  const Stack& encoder = parameters_.encoder;
  need_weights(encoder.layers.front().first_offset);
  Tensor x = embed(encoder, source, source.spans.longest);
  for (const Layer& layer : encoder.layers) {
    need_weights(layer.end_offset);
    const auto recording = backward_if(layer.needs_backward);
    x = announce_gradients(layer.first_offset, x, ready);
    x = self_attention(layer.self_attention, x, source, /*causal=*/false);
    x = feed_forward(layer.feed_forward, x, source);
  }
  const auto recording = backward_if(encoder.layers.back().needs_backward);
  return final_norm(encoder, x);
}

Tensor Transformer::decode(const Sentences& target, const Tensor& memory, const ops::Spans& source,
                           const GradientsReady& ready) const {
  const Stack& decoder = parameters_.decoder;
  const std::vector<ops::Projected> keys_values = source_keys_values(memory);
  Tensor x = embed(decoder, target, target.spans.longest);
  for (size_t index = 0; const Layer& layer : decoder.layers) {
    need_weights(layer.end_offset);
    const auto recording = backward_if(layer.needs_backward);
    x = announce_gradients(layer.first_offset, x, ready);
    x = self_attention(layer.self_attention, x, target, /*causal=*/true);
    x = cross_attention(layer.cross_attention, x, target, keys_values[index++], source);
    x = feed_forward(layer.feed_forward, x, target);
  }
  return announce_gradients(parameters_.layout().size(), final_norm(decoder, x), ready);
}

Tensor Transformer::forward(const Inputs& inputs, const GradientsReady& ready, Pass pass) const {
  Sentences source = inputs.source();
  Sentences target = inputs.decoder_input();
  source.pass = target.pass = pass;
  return decode(target, encode(source, ready), source.spans, ready);
}

WeightAndBias Transformer::output_projection() const {
  const int64_t rows = round_up(target_pieces(), 64);
  return {parameters_.output.weight.first_rows(rows), parameters_.output.bias.first_rows(rows)};
}

Tensor Transformer::logits(const Tensor& hidden) const {
  const auto [weight, bias] = output_projection();
  return ops::project(kernels_, hidden, weight, bias).narrow(1, 0, target_pieces());
}

std::vector<Tensor> Transformer::attention_weights(const Inputs& inputs) const {
  std::vector<Tensor> weights;
  Sentences source = inputs.source();
  Sentences target = inputs.decoder_input();
  source.attention_weights = target.attention_weights = &weights;
  decode(target, encode(source, {}), source.spans, {});
  return weights;
}

// The figure's boxes.

// LayerNorm(x + Dropout(Sublayer(x))), or with pre-norm x + Dropout(Sublayer(LayerNorm(x))).
// `body` is the sub-layer up to its output projection.
template <class Body>
Tensor Transformer::residual(const Sublayer& sublayer, const Tensor& x, const Sentences& input,
                             Body body) const {
  activity::tick();  // tells the watchdog that a long forward pass is not a hang
  const auto branch = [&](ops::Shared& from) {
    return ops::Branch{ops::project(kernels_, body(from), sublayer.output.weight),
                       sublayer.output.bias, input.dropout(config_.dropout, sublayer.dropout_site)};
  };
  ops::Shared skip(x);  // the residual reads it last, after the branch
  if (config_.norm == NormPlace::kPost) {
    ops::Branch result = branch(skip);
    return ops::add_norm(kernels_, skip.tensor(), std::move(result), sublayer.norm);
  }
  ops::Shared normalized(ops::layer_norm(kernels_, skip, sublayer.norm));
  return ops::add_norm(kernels_, skip.tensor(), branch(normalized), /*norm=*/{});
}

Tensor Transformer::embed(const Stack& stack, const Sentences& input, int64_t positions) const {
  ops::PositionTable table{.learned = stack.positions};
  if (table.learned.defined()) {
    TORCH_CHECK(positions <= config_.max_positions, "a sentence exceeds model.max_positions");
  } else {
    table.fixed = sinusoids_.table(positions, device());
  }
  // An imported model's decoder may start from a token, where the paper's starts from zero.
  const TokenId start = config_.start_token.value_or(
      config_.pad_token == PadToken::kStart ? vocabulary_size_ - 1 : kNoToken);
  const auto recording = backward_if(stack.embedding.is_trained() || stack.positions.is_trained());
  return ops::embed(kernels_, input.tokens, input.positions, stack.embedding, table,
                    {input.dropout(config_.dropout, stack.dropout_site),
                     input.inner_dropout(input.pass.token_cutoff, stack.dropout_site)},
                    start);
}

Tensor Transformer::self_attention(const SelfAttention& sublayer, const Tensor& x,
                                   const Sentences& input, bool causal) const {
  return residual(sublayer, x, input, [&](ops::Shared& from) {
    return attention(queries_keys_values(sublayer, from, input, input.spans.longest),
                     /*keys_values=*/{}, input,
                     {heads_,
                      input.spans,
                      input.spans,
                      {causal, config_.attention_window},
                      input.inner_dropout(config_.attention_dropout, sublayer.dropout_site)});
  });
}

Tensor Transformer::cross_attention(const CrossAttention& sublayer, const Tensor& x,
                                    const Sentences& target, const ops::Projected& keys_values,
                                    const ops::Spans& source) const {
  return residual(sublayer, x, target, [&](ops::Shared& from) {
    return attention(qk_norm(project(from, sublayer.query), heads_.count), keys_values, target,
                     {heads_,
                      target.spans,
                      source,
                      {},
                      target.inner_dropout(config_.attention_dropout, sublayer.dropout_site)});
  });
}

Tensor Transformer::feed_forward(const FeedForward& sublayer, const Tensor& x,
                                 const Sentences& input) const {
  return residual(sublayer, x, input, [&](ops::Shared& from) {
    return ops::project_and_activate(
        kernels_, from, sublayer.inner, config_.activation,
        input.inner_dropout(config_.activation_dropout, sublayer.dropout_site));
  });
}

Tensor Transformer::attention(const ops::Projected& queries, const ops::Projected& keys_values,
                              const Sentences& input, const ops::AttentionLayout& layout) const {
  if (input.attention_weights != nullptr) {
    input.attention_weights->push_back(
        ops::attention_weights(queries.values, keys_values.values, layout));
  }
  return ops::attention(kernels_, queries, keys_values, layout);
}

ops::Projected Transformer::project(ops::Shared& x, const WeightAndBias& projection) const {
  // The GEMM adds the bias, and attention's backward gives it its gradient.
  return {ops::project(kernels_, x, projection.weight, ops::Epilogue{.bias = projection.bias}),
          projection.bias};
}

ops::Projected Transformer::queries_keys_values(const SelfAttention& sublayer, ops::Shared& x,
                                                const Sentences& input, int64_t positions) const {
  ops::Projected all = project(x, sublayer.query_key_value);
  if (config_.rotary) {
    all = {ops::rotary(kernels_, ops::with_bias_gradient(kernels_, all.values, all.bias),
                       2 * heads_.count, input.positions, rotations_.table(positions, device()))};
  }
  return qk_norm(std::move(all), 2 * heads_.count);
}

// All decoder layers project the encoder's output, so one GEMM can serve them all.
std::vector<ops::Projected> Transformer::source_keys_values(const Tensor& memory) const {
  const std::vector<Layer>& layers = parameters_.decoder.layers;
  need_weights(layers.front().first_offset);
  ops::Shared shared_memory(memory);
  std::vector<ops::Projected> of_layers;
  for (const auto& [projection, count] : parameters_.source_projections) {
    Tensor all = project(shared_memory, projection).values;  // [tokens, count * keys and values]
    if (config_.qk_norm) {                                   // on a row for each token and layer
      Tensor rows =
          ops::with_bias_gradient(kernels_, all, projection.bias).view({-1, all.size(1) / count});
      all = qk_norm({rows}, heads_.count).values.view(all.sizes());
    }
    for (const ops::ColumnBlock& block : ops::split_columns(all, count)) {
      const Parameter& bias = layers[of_layers.size()].cross_attention.key_value.bias;
      of_layers.push_back(
          {block.values, config_.qk_norm ? Parameter() : bias, block.gradient_memory});
    }
  }
  return of_layers;
}

ops::Projected Transformer::qk_norm(ops::Projected&& x, int64_t heads) const {
  if (!config_.qk_norm) return x;
  return {ops::head_norm(kernels_, ops::with_bias_gradient(kernels_, x.values, x.bias), heads,
                         heads_.key_size)};
}

Tensor Transformer::final_norm(const Stack& stack, const Tensor& x) const {
  ops::Shared input(x);
  return config_.norm == NormPlace::kPre ? ops::layer_norm(kernels_, input, stack.final_norm) : x;
}

// The decoder again, for one new token of each hypothesis.

KvCache Transformer::start_decoding(const Sentences& source) const {
  need_weights(parameters_.layout().size());
  std::vector<Tensor> keys_values;
  for (const ops::Projected& of_layer : source_keys_values(encode(source, {}))) {
    keys_values.push_back(of_layer.values);
  }
  return {source.spans, std::move(keys_values)};
}

Tensor Transformer::decode_step(std::span<const Continuation> hypotheses, KvCache& cache) const {
  const Stack& decoder = parameters_.decoder;
  const Sentences last = cache.advance(hypotheses);
  const int64_t window = config_.attention_window;
  const Tensor seen = window > 0 ? cache.history().slice(1, -(window + 1)) : cache.history();
  const int64_t query_width = heads_.count * heads_.key_size;

  Tensor x = embed(decoder, last, cache.steps());
  for (int64_t index = 0; const Layer& layer : decoder.layers) {
    x = residual(layer.self_attention, x, last, [&](ops::Shared& from) {
      const Tensor qkv =
          queries_keys_values(layer.self_attention, from, last, cache.steps()).values;
      return ops::cached_attention(kernels_, qkv.slice(1, 0, query_width),
                                   cache.append(index, qkv.slice(1, query_width)), seen, heads_);
    });
    x = cross_attention(layer.cross_attention, x, last, {cache.source_keys_values(index)},
                        cache.source());
    x = feed_forward(layer.feed_forward, x, last);
    ++index;
  }
  return final_norm(decoder, x);
}

}  // namespace attend
