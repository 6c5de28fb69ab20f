#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

#include "model/kernels/kernels.h"
#include "model/ops/dropout.h"
#include "model/ops/parameter.h"
#include "model/plan/compute_plan.h"

namespace attend::ops {

// Where the sentences lie in a packed (varlen) tensor. Sentence i is the rows from offsets[i] up to
// offsets[i + 1]: `offsets` is what FlashAttention calls cu_seqlens.
struct SentenceSpans {
  at::Tensor offsets;  // int32 [sentences + 1], on the device
  int64_t longest;     // no sentence is longer

  int64_t sentences() const { return offsets.size(0) - 1; }
};

// Which keys of its own sentence a query sees.
struct AttentionMask {
  bool causal = false;
  int64_t window = 0;  // a query sees keys at most this many tokens away; 0: no limit

  int64_t reach_back() const { return window > 0 ? window : INT32_MAX; }
  int64_t reach_ahead() const { return causal ? 0 : reach_back(); }
};

struct AttentionLayout {
  kernels::Heads heads;
  SentenceSpans queries;
  SentenceSpans keys;  // a sentence with queries has at least one key
  AttentionMask mask;
  Dropout dropout;  // on the attention weights, with the rng_state of the queries' side
};

// The result of a projection whose GEMM has already added the bias. The op that reads `values` must
// compute the bias's gradient in its backward.
struct Projected {
  at::Tensor values;
  Parameter bias;                               // undefined if there is no such gradient to compute
  std::function<at::Tensor()> gradient_memory;  // see ColumnBlock; may be empty
};

// attend's kernel, LibTorch's memory-efficient operator, or plain ATen calls on padded sentences.
enum class AttentionPath { kFused, kLibrary, kReference };

// The properties of an attention that decide which AttentionPath it can take.
struct AttentionKind {
  kernels::Heads heads;
  at::ScalarType type;
  int64_t window;
  bool has_dropout;
};
// The kind of the model's self-attention. Cross-attention differs only in having no window, and so
// never takes a slower path.
inline AttentionKind self_attention_of(const ModelConfig& model, at::ScalarType type) {
  return {kernels::heads_of(model), type, model.attention_window, model.attention_dropout > 0};
}

// Returns why `path`, kFused or kLibrary, cannot compute this kind of attention, such as "needs
// bf16 or fp16". Returns null if it can.
const char* why_not(AttentionPath path, const kernels::Kernels& kernels, const AttentionKind& kind);

// The path that attention() takes.
AttentionPath attention_path(const ComputePlan& plan, const AttentionKind& kind);

// softmax(Q Kᵀ / sqrt(d_k)) V in each sentence and head, as [queries, heads * d_v].
//
// Self-attention: `queries` holds Q, K and V side by side, and `keys_values` is empty.
// Otherwise `queries` holds Q, and `keys_values` K and V.
at::Tensor attention(const ComputePlan& plan, const Projected& queries,
                     const Projected& keys_values, const AttentionLayout& layout);

// Returns softmax(Q Kᵀ / sqrt(d_k)) alone, for inspection: fp32 [sentences, heads, queries, keys],
// padded to the longest sentence. The arguments are as for attention().
at::Tensor attention_weights(const at::Tensor& queries, const at::Tensor& keys_values,
                             const AttentionLayout& layout);

// The mean of those weights over the first `heads` heads of a cross-attention, with a row for each
// query: fp32 [queries, keys of the longest sentence]. Autograd differentiates it.
at::Tensor mean_attention_of_heads(const at::Tensor& queries, const at::Tensor& keys_values,
                                   int64_t heads, const AttentionLayout& layout);

// Attention over a KV cache, for decoding; it has no backward. Row i of `queries` attends to the
// rows history[i, :] of `keys_values`. `history` is int32 [queries, length], and each of its rows
// is contiguous.
at::Tensor cached_attention(const kernels::Kernels& kernels, const at::Tensor& queries,
                            const at::Tensor& keys_values, const at::Tensor& history,
                            const kernels::Heads& heads);

}  // namespace attend::ops
