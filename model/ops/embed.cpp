#include "model/ops/embed.h"

#include <cmath>

#include "model/ops/fused.h"

namespace attend::ops {
namespace {

Tensor reference(const Tensor& tokens, const Tensor& positions, const Parameter& table,
                 const PositionTable& position_table, const EmbeddingNoise& noise) {
  const auto& [learned, fixed] = position_table;
  const Tensor kept = noise.cutoff(tokens.ge(0).unsqueeze(1).to(at::kFloat)).ne(0);
  const Tensor words = table.tracked().index_select(0, tokens.clamp_min(0)).mul(kept);
  const Tensor places = (learned.defined() ? learned.tracked() : fixed).index_select(0, positions);
  return noise.dropout(words.mul(std::sqrt(words.size(1))).add(places));
}

Tensor fused(const Kernels& kernels, const Tensor& tokens, const Tensor& positions,
             const Parameter& table, const PositionTable& position_table,
             const EmbeddingNoise& noise, TokenId start_token) {
  const Parameter& learned = position_table.learned;
  const Tensor words = readable(kernels, table.compute_value());
  const Tensor places =
      learned.defined() ? learned.compute_value().to(at::kFloat) : position_table.fixed;
  const int64_t d_model = words.size(1);
  const Tensor output = at::empty({tokens.size(0), d_model}, words.options());
  const auto arguments = [=, shape = shape_of(output)] {
    return kernels::Embed{.shape = shape,
                          .tokens = tokens.const_data_ptr<int32_t>(),
                          .positions = positions.const_data_ptr<int32_t>(),
                          .start_token = start_token,
                          .scale = std::sqrt(static_cast<float>(d_model)),
                          .dropout = noise.dropout.for_kernel(),
                          .cutoff = noise.cutoff.for_kernel()};
  };
  kernels::Embed forward = arguments();
  forward.table = words.data_ptr();
  forward.position_table = places.const_data_ptr<float>();
  forward.output = output.data_ptr();
  kernels.embed->forward(forward);

  return differentiable(output, {}, [=, &kernels](const Tensor& gradient) {
    const Tensor dense = gradient.contiguous();
    kernels::Embed backward = arguments();
    backward.output_gradient = dense.data_ptr();
    backward.table_gradient = table.gradient_data();
    backward.position_table_gradient = learned.gradient_data();
    kernels.embed->backward(backward);
    return std::vector<Tensor>{};
  });
}

}  // namespace

Tensor embed(const Kernels& kernels, const Tensor& tokens, const Tensor& positions,
             const Parameter& table, const PositionTable& position_table,
             const EmbeddingNoise& noise, TokenId start_token) {
  const timing::Scope scope = timed("embedding");
  const Tensor x =
      kernels.embed ? fused(kernels, tokens, positions, table, position_table, noise, start_token)
                    : reference(tokens.masked_fill(tokens.lt(0), start_token), positions, table,
                                position_table, noise);
  return x.to(table.compute_type());
}

}  // namespace attend::ops
