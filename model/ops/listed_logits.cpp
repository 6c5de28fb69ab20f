#include "model/ops/listed_logits.h"

#include "model/ops/fused.h"
#include "model/ops/project.h"

namespace attend::ops {

// A GPU runs the reference: there one GEMM over all tokens is quicker than gathering some.
Tensor listed_logits(const Kernels& kernels, const Tensor& hidden, const WeightAndBias& projection,
                     const TokenLists& listed) {
  if (kernels.listed_logits == nullptr || hidden.scalar_type() != at::kFloat) {
    const Tensor tokens = listed.lists.index_select(0, listed.sentences);
    return project(kernels, hidden, projection.weight, projection.bias)
        .gather(1, tokens.clamp_min(0))
        .masked_fill(tokens.lt(0), kernels::kNoLogit);
  }
  const Tensor input = hidden.contiguous();
  const Tensor table = projection.weight.compute_value();
  Tensor logits = empty_floats({input.size(0), listed.lists.size(1)}, input);
  kernels.listed_logits({.shape = shape_of(logits),
                         .d_model = input.size(1),
                         .hidden = input.const_data_ptr<float>(),
                         .table = table.const_data_ptr<float>(),
                         .bias = projection.bias.value_data(),
                         .sentences = listed.sentences.const_data_ptr<int64_t>(),
                         .lists = listed.lists.const_data_ptr<int64_t>(),
                         .logits = logits.data_ptr<float>()});
  return logits;
}

}  // namespace attend::ops
