#include "model/plan/slow_paths.h"

#include <fmt/format.h>

#include <optional>

#include "core/device/gpu.h"
#include "model/ops/add_norm.h"
#include "model/ops/attention.h"

namespace attend {
namespace {

std::optional<std::string> slow_attention(const RuntimeConfig& runtime,
                                          const kernels::Kernels& kernels, const OpTestCase& test) {
  const ops::AttentionKind kind = ops::self_attention_of(test.model, test.dtype);
  const char* fused_reason = why_not(ops::AttentionPath::kFused, kernels, kind);
  const char* not_library = why_not(ops::AttentionPath::kLibrary, kernels, kind);
  if (fused_reason == nullptr) return {};
  std::string not_fused = fused_reason;
  if (not_fused.starts_with("needs head sizes"))
    not_fused += fmt::format(", not {} and {}", kind.heads.key_size, kind.heads.value_size);
  if (not_library == nullptr) {
    return fmt::format("attention runs on LibTorch's operator,\n  since attend's kernel {}",
                       not_fused);
  }
  return fmt::format(
      "attention runs on the reference ops, which pad{},\n"
      "  and are several times slower:\n"
      "  attend's kernel {},\n"
      "  and LibTorch's operator {}",
      test.trains && runtime.cuda_graphs ? ", allow no CUDA graphs" : "", not_fused, not_library);
}

}  // namespace

std::vector<std::string> find_slow_paths(const RuntimeConfig& runtime,
                                         const kernels::Kernels& kernels, const OpTestCase& test) {
  if (test.device.is_cpu()) return {};
  if (runtime.kernels == KernelChoice::kReference) {
    return {
        "every op runs as its reference, without CUDA graphs,\n  since train.kernels=reference"};
  }
  const ModelConfig& model = test.model;
  std::vector<std::string> found;
  if (const auto attention = slow_attention(runtime, kernels, test)) found.push_back(*attention);
  if (kernels.add_norm && !ops::fuses_add_norm(kernels, model.d_model)) {
    found.push_back(fmt::format("add_norm runs as its reference, since model.d_model is above {}",
                                kernels.widest_norm));
  }
  for (const auto& [key, width] : {std::pair("d_model", model.d_model),
                                   {"d_ff", model.d_ff},
                                   {"decoder_d_ff", model.decoder_d_ff.value_or(0)}}) {
    if (width % 8 == 0) continue;
    found.push_back(fmt::format(
        "GEMMs and kernels move single elements, since model.{} is no multiple of 8", key));
  }
  if (runtime.deterministic) {
    found.emplace_back(
        "the embedding runs as its reference, and there are no CUDA graphs,\n  since "
        "train.deterministic=true");
  }
  if (runtime.precision == Precision::kFp32) {
    found.push_back(
        fmt::format("GEMMs leave the tensor cores idle, since the precision is fp32:\n  {} them",
                    gpu::card(test.device.index()).has_bf16() ? "tf32 and bf16 use" : "fp16 uses"));
  }
  return found;
}

}  // namespace attend
