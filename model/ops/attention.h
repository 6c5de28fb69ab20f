#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

#include "model/kernels/kernels.h"
#include "model/ops/dropout.h"
#include "model/ops/parameter.h"
#include "model/plan/compute_plan.h"

namespace attend::ops {

// Where sentences lie in a packed tensor.
struct Spans {
  at::Tensor offsets;  // int32 [sentences + 1], on the device
  int64_t longest;     // no sentence is longer

  int64_t sentences() const { return offsets.size(0) - 1; }
};

// Which keys of its own sentence a query sees.
struct AttentionMask {
  bool causal = false;
  int64_t window = 0;  // at most this far away; 0 is any distance

  int64_t reach_back() const { return window > 0 ? window : INT32_MAX; }
  int64_t reach_ahead() const { return causal ? 0 : reach_back(); }
};

struct AttentionLayout {
  kernels::Heads heads;
  Spans queries;
  Spans keys;  // a sentence with queries has at least one key
  AttentionMask mask;
  Dropout dropout;  // of the weights, with the rng_state of the queries
};

// The result of a projection whose bias was added in its epilogue, and is owed its gradient.
struct Projected {
  at::Tensor values;
  Parameter bias;                               // may be undefined
  std::function<at::Tensor()> gradient_memory;  // that of a ColumnBlock; may be empty
};

// attend's kernel, LibTorch's memory-efficient operator, or plain ATen calls on padded sentences.
enum class AttentionPath { kFused, kLibrary, kReference };

// What decides the paths that an attention can take.
struct AttentionKind {
  kernels::Heads heads;
  at::ScalarType type;
  int64_t window;
  bool has_dropout;
};
// Attention over the source has no window, and so never takes a slower path than this kind.
inline AttentionKind self_attention_of(const ModelConfig& model, at::ScalarType type) {
  return {kernels::heads_of(model), type, model.attention_window, model.attention_dropout > 0};
}

// Null if `path`, kFused or kLibrary, applies. Else the reason, such as "needs bf16 or fp16".
const char* why_not(AttentionPath path, const kernels::Kernels& kernels, const AttentionKind& kind);

// The path that attention() takes.
AttentionPath attention_path(const ComputePlan& plan, const AttentionKind& kind);

// softmax(Q Kᵀ / sqrt(d_k)) V in each sentence and head, as [queries, heads * d_v].
//
// Self-attention: `queries` holds Q, K and V side by side, and `keys_values` is empty.
// Otherwise `queries` holds Q, and `keys_values` K and V.
at::Tensor attention(const ComputePlan& plan, const Projected& queries,
                     const Projected& keys_values, const AttentionLayout& layout);

// The softmax in it, to be looked at: [sentences, heads, queries, keys], padded to the longest.
at::Tensor attention_weights(const at::Tensor& queries, const at::Tensor& keys_values,
                             const AttentionLayout& layout);

// For decoding, without a gradient: row i of `queries` attends to the rows history[i, :] of
// `keys_values`. `history` is int32 [queries, length], and dense along its rows.
at::Tensor cached_attention(const kernels::Kernels& kernels, const at::Tensor& queries,
                            const at::Tensor& keys_values, const at::Tensor& history,
                            const kernels::Heads& heads);

}  // namespace attend::ops
