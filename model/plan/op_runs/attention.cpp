#include <ATen/core/grad_mode.h>

#include "core/base/arithmetic.h"
#include "model/ops/attention.h"
#include "model/ops/head_norm.h"
#include "model/ops/rotary.h"
#include "model/plan/op_runs/op_runs.h"
#include "model/plan/op_runs/test_case_inputs.h"

namespace attend::op_runs {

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

// Masked and unmasked self-attention, and attention over the source. Both ways to compute
// attention are checked, whichever a run would then prefer.
static Tensors run_attention(AttentionChoice preferred, const Kernels& kernels,
                             const OpTestCase& test) {
  TestCaseInputs random(test);
  const ComputePlan plan{.kernels = kernels, .attention = preferred};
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

Tensors run_own_attention(const Kernels& kernels, const OpTestCase& test) {
  return run_attention(AttentionChoice::kAttend, kernels, test);
}

Tensors run_library_attention(const Kernels& kernels, const OpTestCase& test) {
  return run_attention(AttentionChoice::kLibrary, kernels, test);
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

}  // namespace attend::op_runs
