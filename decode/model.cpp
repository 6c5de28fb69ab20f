#include "decode/model.h"

#include <ATen/ops/from_blob.h>

#include "checkpoint/model_files.h"
#include "model/plan/choose_plan.h"

namespace attend {

Model Model::load(const std::filesystem::path& path, at::Device device,
                  const RuntimeConfig& runtime) {
  const std::filesystem::path folder = find_model(path);
  Model model{folder, Manifest::read(folder), Vocabularies::load(folder)};
  if (model.manifest.vocabulary_fingerprint != model.vocabularies.fingerprint()) {
    model.manifest.verify_vocabulary(folder);
    throw InputError("{} was trained with another vocabulary than it holds", folder);
  }
  const ModelConfig& config = model.manifest.config.model;
  const TokenSpace tokens = model.vocabularies.token_space(config);
  model.transformer = std::make_unique<Transformer>(
      config, tokens, translation_plan(runtime, config, tokens.sizes.target, device));
  Parameters& parameters = model.transformer->parameters();
  std::vector<float> weights = read_weights(folder, model.manifest, parameters.layout());
  parameters.allocate(device, model.transformer->plan().dtype, /*with_gradients=*/false);
  parameters.assign(at::from_blob(weights.data(), {std::ssize(weights)}, at::kFloat));
  return model;
}

}  // namespace attend
