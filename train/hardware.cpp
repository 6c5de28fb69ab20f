#include "train/hardware.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <sys/resource.h>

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

FastPaths choose_fast_paths(const TrainConfig& config, at::Device device) {
  if (config.kernels == KernelChoice::kReference) return {};
  if (device.is_cpu()) return {kernels::cpu_kernels()};
  FastPaths paths{kernels::cuda_kernels(), config.cuda_graphs && !config.deterministic};
  if (config.deterministic) paths.kernels.embed.reset();  // its backward adds atomically
  return paths;
}

FastPaths checked_fast_paths(World* world, const Config& config, int64_t vocabulary_size,
                             at::Device device) {
  FastPaths paths = choose_fast_paths(config.train, device);
  if (device.is_cpu()) return paths;
  if (config.train.deterministic) setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8", /*replace=*/0);
  at::globalContext().setDeterministicAlgorithms(config.train.deterministic, /*warn_only=*/false);
  at::globalContext().setDeterministicFillUninitializedMemory(false);
  const at::ScalarType dtype = choose_precision(config.train.precision, device);
  keep_what_works(world, trial_for(config.model, vocabulary_size, device, dtype),
                  config.train.kernels, paths);
  return paths;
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

std::string describe(at::Device device) {
  return device.is_cpu() ? fmt::format("{} CPU thread(s)", at::get_num_threads())
                         : gpu::card(device.index()).name;
}

std::string_view name_of(at::ScalarType precision) {
  return precision == at::kFloat ? "fp32" : "bf16";
}

int64_t peak_memory_bytes(at::Device device) {
  if (device.is_cuda()) return gpu::peak_memory_bytes(device.index());
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

}  // namespace attend
