#include "model/ops/top_tokens.h"

#include "model/ops/fused.h"

namespace attend::ops {

TopTokens top_tokens(const Kernels& kernels, const Tensor& logits, int64_t count, int64_t also) {
  if (kernels.top_tokens == nullptr) {
    const Tensor log_probabilities = logits.log_softmax(1);
    const auto [values, tokens] = log_probabilities.topk(count, 1);
    return {values, tokens, log_probabilities.select(1, also).contiguous()};
  }
  const int64_t rows = logits.size(0);
  TopTokens top{empty_floats({rows, count}, logits),
                at::empty({rows, count}, logits.options().dtype(at::kLong)),
                empty_floats({rows}, logits)};
  kernels.top_tokens({.rows = rows,
                      .classes = logits.size(1),
                      .logits = {logits.const_data_ptr<float>(), logits.stride(0), 1},
                      .count = count,
                      .also = also,
                      .values = top.values.data_ptr<float>(),
                      .tokens = top.tokens.data_ptr<int64_t>(),
                      .of_also = top.of_also.data_ptr<float>()});
  return top;
}

}  // namespace attend::ops
