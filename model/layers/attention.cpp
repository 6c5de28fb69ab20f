#include "model/layers/attention.h"

#include <fmt/format.h>

#include "model/ops/head_norm.h"
#include "model/ops/project.h"
#include "model/ops/rotary.h"

namespace attend {
namespace {

// The GEMM adds the bias, and attention's backward gives it its gradient.
ops::Projected project_for_attention(const LayerContext& context, ops::Shared& x,
                                     const WeightAndBias& projection) {
  return {ops::project(context.plan.kernels, x, projection.weight,
                       ops::Epilogue{.bias = projection.bias}),
          projection.bias};
}

// Normalizes the first `heads` heads in each row of x.
ops::Projected qk_norm(const LayerContext& context, const ops::Projected& x, int64_t heads) {
  const kernels::Kernels& kernels = context.plan.kernels;
  return {ops::head_norm(kernels, ops::with_bias_gradient(kernels, x.values, x.bias), heads,
                         context.model.key_size())};
}

at::Tensor attend_to(const LayerContext& context, const ops::Projected& queries,
                     const ops::Projected& keys_values, const ops::SentenceSpans& keys,
                     ops::AttentionMask mask) {
  const ops::AttentionLayout layout{kernels::heads_of(context.model), context.input.spans, keys,
                                    mask, context.inner_dropout(context.model.attention_dropout)};
  if (context.attention_weights != nullptr) {
    context.attention_weights->push_back(ops::attention_weights(
        ops::with_bias_gradient(context.plan.kernels, queries.values, queries.bias),
        keys_values.values, layout));
  }
  return ops::attention(context.plan, queries, keys_values, layout);
}

}  // namespace

SelfAttention::SelfAttention(const SublayerSetup& setup)
    : heads_(kernels::heads_of(setup.model)),
      mask_{.causal = setup.side == Side::kTarget, .window = setup.model.attention_window} {
  const int64_t keys = heads_.count * heads_.key_size;
  query_key_value_ = setup.parameters.add_projections(
      setup.prefix, {{"query", keys}, {"key", keys}, {"value", heads_.count * heads_.value_size}},
      setup.model.d_model);
}

ops::Projected SelfAttention::queries_keys_values(const LayerContext& context,
                                                  ops::Shared& x) const {
  ops::Projected all = project_for_attention(context, x, query_key_value_);
  if (context.model.rotary) {
    const kernels::Kernels& kernels = context.plan.kernels;
    all = {ops::rotary(kernels, ops::with_bias_gradient(kernels, all.values, all.bias),
                       2 * heads_.count, context.input.positions,
                       context.rotations.table(context.positions, all.values.device()))};
  }
  return context.model.qk_norm == QkNorm::kOff ? all : qk_norm(context, all, 2 * heads_.count);
}

at::Tensor SelfAttention::forward(const LayerContext& context, ops::Shared& x) const {
  return attend_to(context, queries_keys_values(context, x), /*keys_values=*/{},
                   context.input.spans, mask_);
}

at::Tensor SelfAttention::step(const LayerContext& context, ops::Shared& x,
                               DecoderState& state) const {
  const at::Tensor all = queries_keys_values(context, x).values;
  const int64_t queries = heads_.count * heads_.key_size;
  const at::Tensor seen =
      mask_.window > 0 ? state.history().slice(1, -(mask_.window + 1)) : state.history();
  return ops::cached_attention(context.plan.kernels, all.slice(1, 0, queries),
                               state.append(context.site, all.slice(1, queries)), seen, heads_);
}

CrossAttention::CrossAttention(const SublayerSetup& setup)
    : heads_(kernels::heads_of(setup.model)),
      layer_(setup.layer),
      query_(setup.parameters.add_projections(
          setup.prefix, {{"query", heads_.count * heads_.key_size}}, setup.model.d_model)) {}

at::Tensor CrossAttention::forward(const LayerContext& context, ops::Shared& x) const {
  ops::Projected queries = project_for_attention(context, x, query_);
  if (context.model.qk_norm == QkNorm::kAll) queries = qk_norm(context, queries, heads_.count);
  if (const auto& aligning = context.input.pass.alignment_heads;
      aligning && aligning->layer == layer_) {
    // A key's bias adds the same to all of a query's scores, and so gets no gradient from them.
    *context.alignment = ops::mean_attention_of_heads(
        ops::with_bias_gradient(context.plan.kernels, queries.values, queries.bias),
        context.source_keys_values[layer_].values, aligning->count,
        {heads_, context.input.spans, context.source});
  }
  return attend_to(context, queries, context.source_keys_values[layer_], context.source,
                   /*mask=*/{});
}

SourceProjections::SourceProjections(const ModelConfig& model, Parameters& parameters) {
  for (int64_t layer = 0; layer < model.decoder_layers; ++layer) {
    const WeightAndBias own = parameters.add_projections(
        fmt::format("decoder.layers.{}.cross_attention.", layer),
        {{"key", model.heads * model.key_size()}, {"value", model.heads * model.value_size()}},
        model.d_model);
    biases_.push_back(own.bias);
    const WeightAndBias last = groups_.empty() ? own : groups_.back().keys_values;
    const auto weight = last.weight.joined_with(own.weight);
    const auto bias = last.bias.joined_with(own.bias);
    if (weight && bias) {
      groups_.back() = {{*weight, *bias}, groups_.back().layers + 1};
    } else {
      groups_.push_back({own, 1});
    }
  }
}

std::vector<ops::Projected> SourceProjections::project(const LayerContext& context,
                                                       const at::Tensor& encoder_output) const {
  const bool is_normed = context.model.qk_norm == QkNorm::kAll;
  ops::Shared x(encoder_output);
  std::vector<ops::Projected> by_layer;
  for (const auto& [projection, layers] : groups_) {
    at::Tensor all = project_for_attention(context, x, projection).values;
    if (is_normed) {  // viewed with one row for each pair of token and layer
      at::Tensor rows = ops::with_bias_gradient(context.plan.kernels, all, projection.bias)
                            .view({-1, all.size(1) / layers});
      all = qk_norm(context, {rows}, context.model.heads).values.view(all.sizes());
    }
    for (const ops::ColumnBlock& block : ops::split_columns(all, layers)) {
      by_layer.push_back({block.values, is_normed ? Parameter() : biases_[by_layer.size()],
                          block.gradient_memory});
    }
  }
  return by_layer;
}

}  // namespace attend
