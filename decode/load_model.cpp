#include "decode/load_model.h"

#include <ATen/ops/from_blob.h>

#include "checkpoint/model_files.h"
#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "core/device/gpu.h"
#include "core/device/precision.h"
#include "model/kernel_choice.h"
#include "model/ops/self_check.h"
#include "model/slow_paths.h"

namespace attend {
namespace {

kernels::Kernels checked_kernels(const Config& config, int64_t vocabulary_size, at::Device device,
                                 at::ScalarType dtype) {
  kernels::Kernels kernels = choose_kernels(config, device);
  if (device.is_cpu()) return kernels;
  const Trial trial = trial_for(config.model, vocabulary_size, device, dtype, /*step_tokens=*/0);
  report_failures(check_kernels(trial, kernels), config.runtime.kernels);
  for (const std::string& slow : slow_paths(config, kernels, trial)) {
    log::warn("slow path: {}", slow);
  }
  gpu::release_cached_memory();
  return kernels;
}

}  // namespace

std::unique_ptr<Transformer> load_model(const fs::path& folder, const Manifest& manifest,
                                        const Vocabulary& vocabulary, at::Device device,
                                        Precision precision) {
  if (manifest.vocabulary_fingerprint != vocabulary.fingerprint()) {
    manifest.verify_vocabulary(folder);
    throw InputError("{} was trained with another vocabulary than the first model holds", folder);
  }
  const Config config{.model = manifest.config.model, .runtime = {.precision = precision}};
  const at::ScalarType dtype = choose_precision(config.runtime, device);
  auto model = std::make_unique<Transformer>(
      config.model, vocabulary.size(), checked_kernels(config, vocabulary.size(), device, dtype));
  Parameters& parameters = model->parameters();
  std::vector<float> weights = read_weights(folder, manifest, parameters.layout());
  parameters.allocate(device, dtype, /*with_gradients=*/false);
  parameters.assign(at::from_blob(weights.data(), {std::ssize(weights)}, at::kFloat));
  return model;
}

}  // namespace attend
