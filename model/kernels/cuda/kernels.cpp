#include "model/kernels/cuda/launchers.h"

namespace attend::kernels {

const Kernels& cuda_kernels() {
  using namespace cuda;
  static const Kernels set{.embed = {{embed_forward, embed_backward}},
                           .add_norm = {{add_norm_forward, add_norm_backward}},
                           .bias_activation = {{bias_activation_forward, bias_activation_backward}},
                           .cross_entropy = cross_entropy,
                           .adam = adam,
                           .library_attention = true,
                           .reads_bf16 = true,
                           .partial_sums = []() -> int64_t { return kRowParts; },
                           .logit_rows = 4096};
  return set;
}

}  // namespace attend::kernels
