#include "model/kernels/cuda/launchers.h"

namespace attend::kernels {

const Kernels& cuda_kernels() {
  using namespace cuda;
  static const Kernels set{.embed = {{embed_forward, embed_backward}},
                           .add_norm = {{add_norm_forward, add_norm_backward}},
                           .bias_activation = {{bias_activation_forward, bias_activation_backward}},
                           .rotary = rotary,
                           .head_norm = {{head_norm_forward, head_norm_backward}},
                           .ssru = {{ssru_forward, ssru_backward}},
                           .attention = {{attention_forward, attention_backward}},
                           .cached_attention = cached_attention,
                           .cross_entropy = cross_entropy,
                           .consistency = consistency,
                           .top_tokens = top_tokens,
                           .column_sums = column_sums,
                           .totals = totals,
                           .move_rows = move_rows,
                           .sum_of_squares = sum_of_squares,
                           .norm_and_count = norm_and_count,
                           .update_loss_scale = update_loss_scale,
                           .adam = adam,
                           .muon_momentum = muon_momentum,
                           .muon_update = muon_update,
                           .finish_sums = finish_sums,
                           .attention_on_tensor_cores = true,
                           .library_attention = true,
                           .relu_in_gemm = true,
                           .reads_16_bits = true,
                           .widest_norm = kWidestNorm,
                           .partial_sums = []() -> int64_t { return kRowParts; }};
  return set;
}

}  // namespace attend::kernels
