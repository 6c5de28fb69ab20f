#include "model/kernel_choice.h"

#include <ATen/Context.h>

#include <fstream>

#include "core/device/precision.h"

namespace attend {
namespace {

// MKL has its tuned kernels for Intel's processors only.
bool has_tuned_blas() {
  std::ifstream processor("/proc/cpuinfo");
  std::string word;
  while (processor >> word && word != "vendor_id") continue;
  return at::hasMKL() && processor >> word >> word && word == "GenuineIntel";
}

}  // namespace

kernels::Kernels choose_kernels(const Config& config, at::Device device) {
  if (config.runtime.kernels == KernelChoice::kReference) return {};
  kernels::Kernels chosen = device.is_cpu() ? kernels::cpu_kernels() : kernels::cuda_kernels();
  if (device.is_cpu() && has_tuned_blas()) chosen.gemm = nullptr;
  if (uses_cpu_bf16_gemm(config.runtime, device)) chosen.gemm = kernels::cpu_bf16_gemm;
  if (device.is_cuda() && config.runtime.deterministic)
    chosen.embed.reset();  // its backward adds atomically
  // What the run does not use need not pass the self-check.
  if (config.loss.consistency == 0) chosen.consistency = nullptr;
  if (config.optimizer.kind != OptimizerChoice::kMuon)
    chosen.muon_momentum = chosen.muon_update = nullptr;
  return chosen;
}

ops::AttentionPath self_attention_path(const kernels::Kernels& kernels, const ModelConfig& model,
                                       at::ScalarType dtype) {
  return ops::attention_path(kernels, kernels::heads_of(model), dtype, model.attention_window,
                             model.attention_dropout > 0);
}

}  // namespace attend
