#include "model/slow_paths.h"

#include <fmt/format.h>

#include <optional>

#include "core/device/gpu.h"
#include "model/kernel_choice.h"
#include "model/ops/add_norm.h"

namespace attend {
namespace {

std::string why_not_fused_attention(const kernels::Kernels& kernels, const Trial& trial) {
  if (!kernels.attention) return "attend's kernel failed its self-check";
  if (trial.dtype == at::kFloat) return "attend's kernel needs bf16 or fp16";
  return fmt::format(
      "attend's kernel needs head sizes that are multiples of 8 up to 128, not {} and {}",
      trial.model.key_size(), trial.model.value_size());
}

std::string why_not_library_attention(const kernels::Kernels& kernels, const ModelConfig& model) {
  if (!kernels.library_attention) return "failed its self-check";
  if (model.attention_dropout > 0) return "cannot do model.attention_dropout";
  if (model.attention_window > 0) return "cannot do model.attention_window";
  return "needs head sizes that are multiples of 8";
}

std::optional<std::string> slow_attention(const Config& config, const kernels::Kernels& kernels,
                                          const Trial& trial) {
  kernels::Kernels own_first = kernels;
  own_first.prefers_library_attention = false;
  const ops::AttentionPath path = self_attention_path(own_first, trial.model, trial.dtype);
  if (path == ops::AttentionPath::kFused) return {};
  if (path == ops::AttentionPath::kLibrary) {
    return "attention runs on LibTorch's operator,\n  since " +
           why_not_fused_attention(kernels, trial);
  }
  return fmt::format(
      "attention runs on the reference ops, which pad{},\n"
      "  and are several times slower:\n"
      "  {},\n"
      "  and LibTorch's operator {}",
      trial.trains && config.runtime.cuda_graphs ? ", allow no CUDA graphs" : "",
      why_not_fused_attention(kernels, trial), why_not_library_attention(kernels, trial.model));
}

}  // namespace

std::vector<std::string> slow_paths(const Config& config, const kernels::Kernels& kernels,
                                    const Trial& trial) {
  if (trial.device.is_cpu()) return {};
  if (config.runtime.kernels == KernelChoice::kReference) {
    return {
        "every op runs as its reference, without CUDA graphs,\n  since train.kernels=reference"};
  }
  const ModelConfig& model = trial.model;
  std::vector<std::string> found;
  if (const auto attention = slow_attention(config, kernels, trial)) found.push_back(*attention);
  if (kernels.add_norm && !ops::fuses_add_norm(kernels, model.d_model)) {
    found.push_back(fmt::format("add_norm runs as its reference, since model.d_model is above {}",
                                kernels.widest_norm));
  }
  for (const auto& [key, width] : {std::pair("d_model", model.d_model), {"d_ff", model.d_ff}}) {
    if (width % 8 == 0) continue;
    found.push_back(fmt::format(
        "GEMMs and kernels move single elements, since model.{} is no multiple of 8", key));
  }
  if (config.runtime.deterministic) {
    found.emplace_back(
        "the embedding runs as its reference, and there are no CUDA graphs,\n  since "
        "train.deterministic=true");
  }
  if (config.runtime.precision == Precision::kFp32) {
    found.push_back(fmt::format(
        "GEMMs leave the tensor cores idle, since the precision is fp32:\n  {} them",
        gpu::card(trial.device.index()).has_bf16() ? "tf32 and bf16 use" : "fp16 uses"));
  }
  return found;
}

}  // namespace attend
