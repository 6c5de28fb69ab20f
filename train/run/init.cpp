#include "train/run/init.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "checkpoint/model_files.h"
#include "core/base/errors.h"
#include "core/config/config_file.h"
#include "core/config/settings.h"
#include "core/device/flat_tensor.h"
#include "data/vocabulary/extension.h"

namespace attend {
namespace {

// The name of the stored tensor that the new model's tensor `name` is copied from.
std::string stored_name(const std::string& name, const ModelConfig& stored,
                        const ModelConfig& shape) {
  for (const auto& [stack, layers] : {std::pair("encoder", &ModelConfig::encoder_layers),
                                      {"decoder", &ModelConfig::decoder_layers}}) {
    const std::string prefix = fmt::format("{}.layers.", stack);
    if (!name.starts_with(prefix)) continue;
    size_t digits = 0;
    const int index = std::stoi(name.substr(prefix.size()), &digits);
    return fmt::format("{}{}{}", prefix, evenly_spaced_layers(stored.*layers, shape.*layers)[index],
                       name.substr(prefix.size() + digits));
  }
  return name;
}

// A new piece gets the mean row of a table, and the lowest value of an output bias.
at::Tensor with_rows_for_new_pieces(const at::Tensor& table,
                                    std::span<const std::optional<TokenId>> stored_ids) {
  const at::Tensor row =
      table.dim() == 1 ? table.amin(0, /*keepdim=*/true) : table.mean(0, /*keepdim=*/true);
  std::vector<int64_t> rows;
  for (const std::optional<TokenId> id : stored_ids) rows.push_back(id.value_or(table.size(0)));
  return at::cat({table, row}).index_select(0, at::tensor(rows));
}

}  // namespace

std::optional<Side> side_of_rows(std::string_view name) {
  if (name.starts_with("encoder.embedding.")) return Side::kSource;
  if (name.starts_with("embedding.") || name.starts_with("output.")) return Side::kTarget;
  return {};
}

ModelConfig initial_shape(const ModelConfig& stored, const ModelConfig& wanted,
                          const std::set<std::string>& named) {
  ModelConfig model = with_shape_of(wanted, stored);
  if (named.contains("model.encoder_layers")) {
    model.encoder_layers = std::min(model.encoder_layers, wanted.encoder_layers);
  }
  if (named.contains("model.decoder_layers")) {
    model.decoder_layers = std::min(model.decoder_layers, wanted.decoder_layers);
  }
  if (named.contains("model.positions") && wanted.positions == Positions::kMarian &&
      stored.positions == Positions::kSinusoidal) {
    model.positions = Positions::kMarian;
  }

  // Only the named keys are compared, as the model's other settings would make them.
  Config asked{.model = model};
  const SettingValues values = values_of({.model = wanted});
  for (const Setting& setting : settings_of(asked)) {
    if (named.contains(setting.key)) setting.set(values.at(setting.key));
  }
  std::vector<std::string> differences =
      attend::differences(Effect::kShape, {.model = model}, asked);
  std::erase_if(differences, [&](const std::string& line) {
    return !named.contains(line.substr(0, line.find(' ')));
  });
  if (differences.empty()) return model;
  throw InputError(
      "--init gives the shape, in which {}. Of that, only fewer layers and model.positions=marian "
      "can be asked for: leave out the other settings, or train without --init",
      fmt::join(differences, "; "));
}

std::vector<int64_t> evenly_spaced_layers(int64_t stored, int64_t count) {
  std::vector<int64_t> layers(count);
  for (int64_t i = 1; i < count; ++i)
    layers[i] = (i * (stored - 1) + (count - 1) / 2) / (count - 1);
  return layers;
}

std::vector<float> initial_weights(const StoredModel& init, const ModelConfig& shape,
                                   const Vocabularies& vocabularies, const FlatLayout& layout) {
  const Vocabularies original = Vocabularies::load(init.folder);
  const FlatLayout stored_layout = init.manifest.layout();
  std::vector<float> stored = read_weights(init.folder, init.manifest, stored_layout);
  std::vector<float> weights(layout.size());
  for (const FlatLayout::Entry& entry : layout.entries()) {
    at::Tensor values = view_in(
        stored, stored_layout.at(stored_name(entry.name, init.manifest.config.model, shape)));
    if (const auto side = side_of_rows(entry.name)) {
      values = with_rows_for_new_pieces(values, original_ids(vocabularies[*side], original[*side]));
    }
    view_in(weights, entry).copy_(values);
  }
  return weights;
}

}  // namespace attend
