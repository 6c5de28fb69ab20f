#include "interop/whole_model.h"

#include <fmt/ranges.h>

#include "checkpoint/model_files.h"
#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/device/flat_tensor.h"
#include "model/transformer.h"

namespace attend {
namespace {

void check_weights(const NamedTensors& weights, const FlatLayout& layout, const fs::path& origin) {
  for (const auto& [name, shape, offset, role] : layout.entries()) {
    const auto found = weights.find(name);
    if (found == weights.end()) throw InputError("{} lacks the tensor {}", origin, name);
    if (found->second.sizes() != at::IntArrayRef(shape)) {
      throw InputError("{}: {} has the shape {}, but the config calls for {}", origin, name,
                       found->second.sizes().vec(), shape);
    }
    if (!found->second.to(at::kFloat).isfinite().all().item<bool>()) {
      throw InputError("{}: {} has values that are not finite", origin, name);
    }
  }
  if (weights.size() != layout.entries().size()) {
    throw InputError("{} has {} tensors, but the config calls for {}", origin, weights.size(),
                     layout.entries().size());
  }
}

}  // namespace

WholeModel WholeModel::read(const fs::path& folder) {
  const Manifest manifest = Manifest::read(folder);
  manifest.verify_all_but_shards(folder);
  const FlatLayout layout = manifest.layout();
  std::vector<float> flat = read_weights(folder, manifest, layout);
  WholeModel model{manifest.config, Vocabularies::load(folder), {}, manifest.text};
  for (const auto& entry : layout.entries()) {
    model.weights[entry.name] = view_in(flat, entry).clone();
  }
  model.shortlist = Shortlist::of_model(folder, manifest.vocabulary_files, model.vocabularies);
  return model;
}

void WholeModel::write(const fs::path& folder, const fs::path& origin) const {
  Config stored = config;
  if (config.model.decoder_d_ff == config.model.d_ff) stored.model.decoder_d_ff.reset();
  const FlatLayout layout = layout_of(config.model, vocabularies.token_space(config.model));
  check_weights(weights, layout, origin);
  std::vector<float> flat(layout.size());
  for (const auto& entry : layout.entries()) view_in(flat, entry).copy_(weights.at(entry.name));
  write_model(folder,
              {.kind = CheckpointKind::kImported,
               .config = stored,
               .vocabulary_size = vocabularies.source().size(),
               .vocabulary_fingerprint = vocabularies.fingerprint(),
               .text = text},
              layout, flat, [&](const fs::path& into) {
                std::vector<std::string> files = vocabularies.save(into);
                if (shortlist) files.push_back(shortlist->save(into));
                return files;
              });
}

}  // namespace attend
