#include "train/load_model.h"

#include <ATen/ops/from_blob.h>

#include "checkpoint/model_files.h"
#include "core/base/files.h"
#include "train/hardware.h"

namespace attend {

std::unique_ptr<Transformer> load_model(const fs::path& folder, const Vocabulary& vocabulary,
                                        at::Device device, Precision precision) {
  const Manifest manifest = Manifest::read(folder);
  if (manifest.vocabulary_fingerprint != vocabulary.fingerprint()) {
    throw InputError("{} was trained with another vocabulary than the first model holds", folder);
  }
  const Config config{.model = manifest.config.model,
                      .train = {.precision = precision, .cuda_graphs = false}};
  auto model = std::make_unique<Transformer>(
      config.model, vocabulary.size(),
      checked_fast_paths(nullptr, config, vocabulary.size(), device).kernels);
  Parameters& parameters = model->parameters();
  std::vector<float> weights = read_weights(folder, manifest, parameters.layout());
  parameters.allocate(device, choose_precision(precision, device), /*with_gradients=*/false);
  parameters.assign(at::from_blob(weights.data(), {std::ssize(weights)}, at::kFloat));
  return model;
}

}  // namespace attend
