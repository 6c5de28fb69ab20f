#include "model/ops/top_tokens.h"

#include "model/ops/fused.h"

namespace attend::ops {

TopTokens top_tokens(const Kernels& kernels, const Tensor& logits, int64_t count,
                     int64_t extra_token) {
  if (kernels.top_tokens == nullptr) {
    const Tensor log_probabilities = logits.log_softmax(1, at::kFloat);
    const auto [values, tokens] = log_probabilities.topk(count, 1);
    return {values, tokens, log_probabilities.select(1, extra_token).contiguous()};
  }
  const int64_t rows = logits.size(0);
  TopTokens top{empty_floats({rows, count}, logits),
                at::empty({rows, count}, logits.options().dtype(at::kLong)),
                empty_floats({rows}, logits)};
  const Tensor input = kernels.reads_16_bits ? logits : logits.to(at::kFloat);
  kernels.top_tokens({.shape = {rows, input.stride(0), dtype_of(input.scalar_type())},
                      .classes = input.size(1),
                      .logits = input.data_ptr(),
                      .count = count,
                      .extra_token = extra_token,
                      .values = top.values.data_ptr<float>(),
                      .tokens = top.tokens.data_ptr<int64_t>(),
                      .extra_value = top.extra_value.data_ptr<float>()});
  return top;
}

}  // namespace attend::ops
