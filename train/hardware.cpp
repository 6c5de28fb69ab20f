#include "train/hardware.h"

#include <algorithm>

#include "core/errors.h"
#include "core/gpu.h"

namespace attend {

at::ScalarType choose_precision(Precision choice, at::Device device) {
  const bool native = device.is_cuda() && gpu::card(device.index()).has_bf16;
  if (choice == Precision::kBf16 && device.is_cuda() && !native) {
    throw InputError("the {} has no bf16: use fp32", gpu::card(device.index()).name);
  }
  const bool bf16 = choice == Precision::kAuto ? native : choice == Precision::kBf16;
  return bf16 ? at::kBFloat16 : at::kFloat;
}

kernels::Kernels choose_kernels(KernelChoice choice, at::Device device) {
  if (choice == KernelChoice::kReference || device.is_cuda()) return {};
  return kernels::cpu_kernels();
}

int64_t choose_micro_batch_tokens(const Config& config, at::Device device) {
  if (config.train.micro_batch_tokens) return *config.train.micro_batch_tokens;
  // Enough rows for the matrix products to run at full speed; more would only take memory.
  if (device.is_cpu()) return 2048;

  // What backward needs kept for a token, counted as fp32 and doubled for temporaries.
  const ModelConfig& model = config.model;
  const int64_t attention =
      model.heads * 2 * (model.key_size() + model.value_size()) + 2 * model.d_model;
  const int64_t feed_forward = 2 * model.d_ff + 2 * model.d_model;
  const int64_t bytes_a_token = 8 * (model.encoder_layers * (attention + feed_forward) +
                                     model.decoder_layers * (2 * attention + feed_forward));
  return std::clamp<int64_t>(gpu::card(device.index()).memory_bytes * 3 / 4 / bytes_a_token, 512,
                             32768);
}

}  // namespace attend
