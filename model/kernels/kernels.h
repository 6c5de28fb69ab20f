#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "model/kernels/arguments/attention.h"
#include "model/kernels/arguments/layers.h"
#include "model/kernels/arguments/matrix.h"
#include "model/kernels/arguments/output.h"
#include "model/kernels/arguments/update.h"

// The raw kernels: pointers and sizes, no LibTorch. model/ops/ allocates for them and ties them
// into autograd. Every `*_gradient` of a parameter is fp32, and is added to.
namespace attend::kernels {

template <class Arguments>
using Kernel = void (*)(const Arguments&);

template <class Arguments>
struct KernelPair {
  Kernel<Arguments> forward;
  Kernel<Arguments> backward;
};

// The fused kernels of one device. Where one is absent its op runs the reference, so an empty
// set is `train.kernels=reference`.
struct Kernels {
  std::optional<KernelPair<Embed>> embed;
  std::optional<KernelPair<AddNorm>> add_norm;
  std::optional<KernelPair<BiasActivation>> bias_activation;
  Kernel<Rotary> rotary;
  std::optional<KernelPair<HeadNorm>> head_norm;
  std::optional<KernelPair<Ssru>> ssru;
  std::optional<KernelPair<Attention>> attention;
  Kernel<CachedAttention> cached_attention;
  Kernel<ListedLogits> listed_logits;
  Kernel<CrossEntropy> cross_entropy;
  Kernel<Consistency> consistency;
  Kernel<TopTokens> top_tokens;
  Kernel<Gemm> gemm;
  Kernel<ColumnSums> column_sums;
  Kernel<Totals> totals;
  Kernel<MoveRows> move_rows;
  Kernel<SumOfSquares> sum_of_squares;
  Kernel<NormAndCount> norm_and_count;
  Kernel<UpdateLossScale> update_loss_scale;
  Kernel<Adam> adam;
  Kernel<Muon> muon_momentum;
  Kernel<Muon> muon_update;
  void (*finish_sums)(std::span<const PartialSums>);  // no two of the sums may share a total

  bool attention_on_tensor_cores;  // if so, `attention` applies only if suits_tensor_cores()
  bool library_attention;          // LibTorch's memory-efficient attention may be used
  bool relu_in_gemm;               // bias and ReLU in the epilogue of LibTorch's GEMM
  bool reads_16_bits;              // the kernels take bf16 and fp16; else they get fp32 copies
  int64_t widest_norm;             // the largest width that add_norm takes
  int64_t (*partial_sums)();       // the most parts that a sum over rows is split into
};

const Kernels& cpu_kernels();
const Kernels& cuda_kernels();

// A replacement for Kernels::gemm that rounds the factors to bf16. It requires cpu_has_bf16().
void cpu_bf16_gemm(const Gemm& op);

// Empty if the current GPU can run cuda_kernels(), else the CUDA runtime's reason.
std::string why_cuda_kernels_do_not_load();

}  // namespace attend::kernels
