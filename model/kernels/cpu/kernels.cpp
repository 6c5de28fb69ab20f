// Highway compiles this file once for each instruction set and picks the best at run time. That is
// why the -inl.h files have no include guards and no includes of their own.

#include "model/kernels/kernels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>

#include "model/kernels/cpu/bf16_tile.h"
#include "model/kernels/cpu/threads.h"

// Left out: sets that add nothing for fp32, and those whose vectors cannot be put in arrays. So Arm
// runs plain NEON, whose vectors are as wide as SVE's on Grace.
#define HWY_DISABLED_TARGETS                                                                    \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_NEON | \
   HWY_NEON_BF16 | HWY_ALL_SVE | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/cpu/kernels.cpp"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/aligned_allocator.h>
#include <hwy/cache_control.h>
#include <hwy/contrib/math/fast_math-inl.h>

HWY_BEFORE_NAMESPACE();
#include "model/kernels/cpu/simd-inl.h"
#include "model/kernels/cpu/small_gemm-inl.h"
#include "model/kernels/cpu/gemm-inl.h"
#include "model/kernels/cpu/cross_entropy-inl.h"
#include "model/kernels/cpu/one_query-inl.h"
// clang-format on

#include "model/kernels/cpu/adam-inl.h"
#include "model/kernels/cpu/add_norm-inl.h"
#include "model/kernels/cpu/attention-inl.h"
#include "model/kernels/cpu/bf16_gemm-inl.h"
#include "model/kernels/cpu/bias_activation-inl.h"
#include "model/kernels/cpu/cached_attention-inl.h"
#include "model/kernels/cpu/consistency-inl.h"
#include "model/kernels/cpu/embed-inl.h"
#include "model/kernels/cpu/head_norm-inl.h"
#include "model/kernels/cpu/listed_logits-inl.h"
#include "model/kernels/cpu/muon-inl.h"
#include "model/kernels/cpu/rotary-inl.h"
#include "model/kernels/cpu/ssru-inl.h"
#include "model/kernels/cpu/sums-inl.h"
#include "model/kernels/cpu/top_tokens-inl.h"

namespace attend::kernels::cpu::HWY_NAMESPACE {

Kernels kernel_set() {
  return {.embed = {{embed_forward, embed_backward}},
          .add_norm = {{add_norm_forward, add_norm_backward}},
          .bias_activation = {{bias_activation_forward, bias_activation_backward}},
          .rotary = rotary,
          .head_norm = {{head_norm_forward, head_norm_backward}},
          .ssru = {{ssru_forward, ssru_backward}},
          .attention = {{attention_forward, attention_backward}},
          .cached_attention = cached_attention,
          .listed_logits = listed_logits,
          .cross_entropy = cross_entropy,
          .consistency = consistency,
          .top_tokens = top_tokens,
          .gemm = gemm,
          .column_sums = column_sums,
          .sum_of_squares = sum_of_squares,
          .adam = adam,
          .muon_momentum = muon_momentum,
          .muon_update = muon_update,
          .reads_16_bits = false,
          .widest_norm = INT64_MAX,
          .partial_sums = thread_count};
}

void bf16_gemm(MultiplyTile multiply_tile, const Gemm& op) {
  bf16::gemm(multiply_tile, op);
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace attend::kernels {
namespace cpu {

HWY_EXPORT(kernel_set);
HWY_EXPORT(bf16_gemm);

static Kernels best_kernel_set() {
  return HWY_DYNAMIC_DISPATCH(kernel_set)();
}

void bf16_gemm_by(MultiplyTile multiply_tile, const Gemm& op) {
  HWY_DYNAMIC_DISPATCH(bf16_gemm)(multiply_tile, op);
}

}  // namespace cpu

void cpu_bf16_gemm(const Gemm& op) {
  cpu::bf16_gemm_by(cpu::multiply_bf16_tile, op);
}

const Kernels& cpu_kernels() {
  static const Kernels best = cpu::best_kernel_set();
  return best;
}

}  // namespace attend::kernels
#endif
