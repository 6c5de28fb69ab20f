#include "model/ops/attention.h"

#include <ATen/ops/_efficient_attention_backward.h>
#include <ATen/ops/_efficient_attention_forward.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/searchsorted.h>

#include <cmath>

#include "model/ops/fused.h"
#include "model/ops/project.h"

namespace attend::ops {
namespace {

using kernels::Heads;

// Views, each [tokens, heads * size].
struct Qkv {
  Tensor q, k, v;
};

Qkv split(const Tensor& queries, const Tensor& keys_values, const Heads& heads) {
  const int64_t key_width = heads.count * heads.key_size;
  const int64_t value_width = heads.count * heads.value_size;
  if (!keys_values.defined()) {
    const auto parts = queries.split_with_sizes({key_width, key_width, value_width}, 1);
    return {parts[0], parts[1], parts[2]};
  }
  const auto parts = keys_values.split_with_sizes({key_width, value_width}, 1);
  return {queries, parts[0], parts[1]};
}

// Rows `index` [groups, length] of x, as fp32 [groups, heads, length, size].
Tensor gather_heads(const Tensor& x, const Tensor& index, int64_t heads) {
  const Tensor rows = x.index_select(0, index.flatten()).to(at::kFloat);
  return rows.view({index.size(0), index.size(1), heads, -1}).transpose(1, 2);
}

Tensor scores_of(const Tensor& q, const Tensor& k) {
  return q.matmul(k.transpose(2, 3)).div(std::sqrt(q.size(3)));
}

// Pads every sentence to the longest with whatever rows follow it.
Tensor padded(const Tensor& rows, const SentenceSpans& spans, int64_t heads) {
  const Tensor index = spans.offsets.slice(0, 0, -1).unsqueeze(1).add(
      at::arange(spans.longest, spans.offsets.options()));
  return gather_heads(rows, index.clamp_max(rows.size(0) - 1), heads);
}

Tensor weights_of(const Qkv& x, const AttentionLayout& layout) {
  const auto& [heads, queries, keys, mask, dropout] = layout;
  const auto ints = queries.offsets.options();
  const Tensor key = at::arange(keys.longest, ints);
  const Tensor ahead = key.sub(at::arange(queries.longest, ints).unsqueeze(1));
  const Tensor unseen = key.ge(keys.offsets.diff().view({-1, 1, 1, 1}))
                            .logical_or(ahead.gt(mask.reach_ahead()))
                            .logical_or(ahead.lt(-mask.reach_back()));
  // Not minus infinity: a padding row that sees no key would turn the gradients into NaN.
  return scores_of(padded(x.q, queries, heads.count), padded(x.k, keys, heads.count))
      .masked_fill(unseen, -1e30)
      .softmax(3);
}

// From [sentences, longest, width] to [rows, width].
Tensor without_padding(const Tensor& x, const SentenceSpans& spans, int64_t rows) {
  const Tensor row = at::arange(rows, spans.offsets.options());
  const Tensor sentence = at::searchsorted(spans.offsets, row, false, /*right=*/true).sub(1);
  const Tensor place = row.sub(spans.offsets.index_select(0, sentence));
  return x.flatten(0, 1).index_select(0, sentence.mul(spans.longest).add(place));
}

Tensor reference(const Qkv& x, const AttentionLayout& layout) {
  const auto& [heads, queries, keys, mask, dropout] = layout;
  Tensor weights = weights_of(x, layout);
  if (dropout.active()) {
    const Tensor kept = dropout(weights.new_ones({x.q.size(0), keys.longest * heads.count}));
    weights = weights.mul(padded(kept, queries, keys.longest).permute({0, 3, 2, 1}));
  }
  const Tensor output = weights.matmul(padded(x.v, keys, heads.count));
  return without_padding(output.transpose(1, 2).flatten(2), queries, x.q.size(0));
}

// On a GPU. To LibTorch's operator a packed batch is one long sequence with offsets.
Tensor library(const Tensor& queries, const Tensor& keys_values, const AttentionLayout& layout) {
  const bool is_self = !keys_values.defined();
  const Qkv rows = split(queries.detach(), is_self ? Tensor() : keys_values.detach(), layout.heads);
  const auto by_head = [&](const Tensor& x) {
    return x.view({1, x.size(0), layout.heads.count, -1});
  };
  const Qkv x{by_head(rows.q), by_head(rows.k), by_head(rows.v)};
  // Backward checks that no sentence is said to be longer than the whole.
  const int64_t longest_query = std::min(layout.queries.longest, rows.q.size(0));
  const int64_t longest_key = std::min(layout.keys.longest, rows.k.size(0));
  const int64_t mask = layout.mask.causal ? 1 : 0;  // causal from the top left, or none
  Tensor output, log_sums, seed, offset;
  std::tie(output, log_sums, seed, offset, std::ignore, std::ignore) =
      at::_efficient_attention_forward(x.q, x.k, x.v, /*bias=*/std::nullopt, layout.queries.offsets,
                                       layout.keys.offsets, longest_query, longest_key,
                                       /*dropout_p=*/0, mask,
                                       /*compute_log_sumexp=*/queries.requires_grad());

  // The operator's own derivative splits long sentences' keys over blocks. That is not
  // deterministic, and clears half a gigabyte of workspace for a batch with one long sentence.
  return differentiable(
      output.view({rows.q.size(0), -1}), {queries, keys_values}, [=](const Tensor& gradient) {
        const bool side_by_side = is_self && layout.heads.key_size == layout.heads.value_size;
        const auto [dq, dk, dv, unused] = at::_efficient_attention_backward(
            gradient.reshape(output.sizes()), x.q, x.k, x.v, /*bias=*/std::nullopt, output,
            layout.queries.offsets, layout.keys.offsets, longest_query, longest_key, log_sums,
            /*dropout_p=*/0, seed, offset, mask,
            /*bias_requires_grad=*/false, /*scale=*/std::nullopt, /*num_splits_key=*/1,
            /*window_size=*/std::nullopt,
            /*shared_storage_dqdkdv=*/side_by_side);
        if (side_by_side) {
          return std::vector{dq.as_strided(queries.sizes(), {queries.size(1), 1}), Tensor()};
        }
        const auto flat = [](const Tensor& heads) { return heads.view({heads.size(1), -1}); };
        if (is_self) return std::vector{at::cat({flat(dq), flat(dk), flat(dv)}, 1), Tensor()};
        return std::vector{flat(dq), at::cat({flat(dk), flat(dv)}, 1)};
      });
}

kernels::AnyHeadRows rows_of(const Tensor& x) {
  return {x.data_ptr(), x.stride(0)};
}

kernels::Attention arguments(const Qkv& x, const Tensor& output, const Tensor& log_sums,
                             const AttentionLayout& layout) {
  return {.heads = layout.heads,
          .sentences = layout.queries.sentences(),
          .query_offsets = layout.queries.offsets.const_data_ptr<int32_t>(),
          .key_offsets = layout.keys.offsets.const_data_ptr<int32_t>(),
          .reach_back = layout.mask.reach_back(),
          .reach_ahead = layout.mask.reach_ahead(),
          .dropout = layout.dropout.for_kernel(),
          .queries = rows_of(x.q),
          .keys = rows_of(x.k),
          .values = rows_of(x.v),
          .output = rows_of(output),
          .dtype = dtype_of(output.scalar_type()),
          .query_rows = x.q.size(0),
          .key_rows = x.k.size(0),
          .log_sums = static_cast<float*>(data_or_null(log_sums))};
}

// The value bias is the last `value_width` elements of `bias`. Returns where its gradient lies.
float* value_bias_gradient(const Parameter& bias, int64_t value_width) {
  return bias.defined() ? bias.gradient_data() + bias.value().size(0) - value_width : nullptr;
}

// Only the kernel on tensor cores may be given biases.
Tensor fused(const Kernels& kernels, const Projected& queries, const Projected& keys_values,
             const AttentionLayout& layout) {
  const bool is_self = !keys_values.values.defined();
  const Tensor first = readable(kernels, queries.values);
  const Tensor second = readable_rows(kernels, keys_values.values);
  const auto second_memory =
      second.is_same(keys_values.values) ? keys_values.gradient_memory : nullptr;
  const Qkv x = split(first.detach(), is_self ? Tensor() : second.detach(), layout.heads);
  const Tensor output = at::empty({x.q.size(0), x.v.size(1)}, x.q.options());
  const bool on_tensor_cores = kernels.attention_on_tensor_cores;
  const Tensor log_sums =
      on_tensor_cores ? empty_floats({x.q.size(0), layout.heads.count}, x.q) : Tensor();
  kernels.attention->forward(arguments(x, output, log_sums, layout));

  const Parameter query_bias = queries.bias;
  const Parameter value_bias = is_self ? queries.bias : keys_values.bias;
  return differentiable(output, {first, second}, [=, &kernels](const Tensor& gradient) {
    const Tensor dense = gradient.contiguous();
    const std::vector gradients{empty_as(first), is_self         ? Tensor()
                                                 : second_memory ? second_memory()
                                                                 : empty_as(second)};
    const Qkv parts = split(gradients[0], gradients[1], layout.heads);
    kernels::Attention backward = arguments(x, dense, log_sums, layout);
    backward.query_gradient = rows_of(parts.q);
    backward.key_gradient = rows_of(parts.k);
    backward.value_gradient = rows_of(parts.v);
    const SumScratch scratch =
        on_tensor_cores ? sum_scratch(kernels, x.q.size(1) + x.v.size(1), dense) : SumScratch{};
    backward.forward_output = rows_of(output);
    backward.query_bias_gradient = query_bias.gradient_data();
    backward.value_bias_gradient = value_bias_gradient(value_bias, x.v.size(1));
    backward.scratch = scratch.for_kernel;
    kernels.attention->backward(backward);
    return gradients;
  });
}

Tensor cached_reference(const Qkv& x, const Tensor& history, const Heads& heads) {
  const Tensor q = x.q.to(at::kFloat).reshape({-1, heads.count, 1, heads.key_size});
  const Tensor weights = scores_of(q, gather_heads(x.k, history, heads.count)).softmax(3);
  return weights.matmul(gather_heads(x.v, history, heads.count)).flatten(1);
}

Tensor cached_fused(const Kernels& kernels, const Qkv& x, const Tensor& history,
                    const Heads& heads) {
  Tensor output = at::empty({x.q.size(0), x.v.size(1)}, x.q.options());
  kernels.cached_attention({.heads = heads,
                            .dtype = dtype_of(x.q.scalar_type()),
                            .rows = history.size(0),
                            .history = history.const_data_ptr<int32_t>(),
                            .history_stride = history.stride(0),
                            .length = history.size(1),
                            .queries = rows_of(x.q),
                            .keys = rows_of(x.k),
                            .values = rows_of(x.v),
                            .output = rows_of(output)});
  return output;
}

}  // namespace

const char* why_not(AttentionPath path, const Kernels& kernels, const AttentionKind& kind) {
  const auto& [heads, type, window, has_dropout] = kind;
  if (path == AttentionPath::kFused) {
    if (!kernels.attention) return "failed its self-check";
    if (!kernels.attention_on_tensor_cores || kernels::suits_tensor_cores(heads, dtype_of(type)))
      return nullptr;
    return type == at::kFloat ? "needs bf16 or fp16"
                              : "needs head sizes that are multiples of 8 up to 128";
  }
  if (!kernels.library_attention) return "failed its self-check";
  // The operator draws other dropout bits than ours, and in backward perhaps others again. It has
  // no two-sided window, and loads heads 16 bytes at a time.
  if (has_dropout) return "cannot do model.attention_dropout";
  if (window > 0) return "cannot do model.attention_window";
  return heads.key_size % 8 == 0 && heads.value_size % 8 == 0
             ? nullptr
             : "needs head sizes that are multiples of 8";
}

AttentionPath attention_path(const ComputePlan& plan, const AttentionKind& kind) {
  const auto applies = [&](AttentionPath path) {
    return why_not(path, plan.kernels, kind) == nullptr;
  };
  if (applies(AttentionPath::kLibrary) &&
      (plan.attention == AttentionChoice::kLibrary || !applies(AttentionPath::kFused))) {
    return AttentionPath::kLibrary;
  }
  return applies(AttentionPath::kFused) ? AttentionPath::kFused : AttentionPath::kReference;
}

Tensor attention(const ComputePlan& plan, const Projected& queries, const Projected& keys_values,
                 const AttentionLayout& layout) {
  const timing::Scope scope = timed("attention");
  const Kernels& kernels = plan.kernels;
  const at::ScalarType type = queries.values.scalar_type();
  const AttentionPath path =
      attention_path(plan, {layout.heads, type, layout.mask.window, layout.dropout.active()});
  if (path == AttentionPath::kFused && kernels.attention_on_tensor_cores) {
    return fused(kernels, queries, keys_values, layout);
  }
  const Tensor first = with_bias_gradient(kernels, queries.values, queries.bias);
  const Tensor second = with_bias_gradient(kernels, keys_values.values, keys_values.bias);
  if (path == AttentionPath::kLibrary) return library(first, second, layout);
  if (path == AttentionPath::kFused) {
    return fused(kernels, {first}, {second, /*bias=*/{}, keys_values.gradient_memory}, layout)
        .to(type);
  }
  return reference(split(first, second, layout.heads), layout).to(type);
}

Tensor attention_weights(const Tensor& queries, const Tensor& keys_values,
                         const AttentionLayout& layout) {
  return weights_of(split(queries, keys_values, layout.heads), layout);
}

Tensor mean_attention_of_heads(const Tensor& queries, const Tensor& keys_values, int64_t heads,
                               const AttentionLayout& layout) {
  AttentionLayout of_heads = layout;
  of_heads.heads.count = heads;
  const int64_t width = heads * layout.heads.key_size;
  const Qkv x{queries.narrow(1, 0, width), keys_values.narrow(1, 0, width)};
  return without_padding(weights_of(x, of_heads).mean(1), layout.queries, queries.size(0));
}

Tensor cached_attention(const Kernels& kernels, const Tensor& queries, const Tensor& keys_values,
                        const Tensor& history, const Heads& heads) {
  const Qkv x = split(queries, keys_values, heads);
  // An fp32 copy of the whole cache for each new token would cost more than the kernel saves.
  if (kernels.cached_attention != nullptr &&
      (kernels.reads_16_bits || queries.scalar_type() == at::kFloat)) {
    return cached_fused(kernels, x, history, heads);
  }
  return cached_reference(x, history, heads).to(queries.scalar_type());
}

}  // namespace attend::ops
