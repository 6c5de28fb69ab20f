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
  model.shortlist =
      Shortlist::of_model(folder, model.manifest.vocabulary_files, model.vocabularies);
  return model;
}

std::vector<Model> load_on_all_ranks(std::span<const std::string> paths, TranslationRanks& ranks,
                                     at::Device device, const RuntimeConfig& runtime) {
  std::vector<Model> models;
  for (const std::string& path : paths) {
    std::string folder;
    ranks.on_first_rank([&] { folder = find_model(path); });
    folder = ranks.broadcast(folder);
    ranks.together([&] { models.push_back(Model::load(folder, device, runtime)); });
  }
  return models;
}

std::vector<std::string> checksums_of(std::span<const Model> models) {
  std::vector<std::string> checksums;
  for (const Model& model : models) {
    for (const FileRecord& shard : model.manifest.shards) checksums.push_back(shard.checksum);
  }
  return checksums;
}

}  // namespace attend
