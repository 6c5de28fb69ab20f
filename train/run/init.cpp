#include "train/run/init.h"

#include <ATen/ops/cat.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "checkpoint/model_files.h"
#include "core/device/flat_tensor.h"
#include "data/vocabulary/vocabulary.h"

namespace attend {
namespace {

// Of the tensor that the one named `name` begins as.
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

// A new tag begins as the mean token, and as the least likely one to be written.
at::Tensor with_rows_for_tags(const at::Tensor& table, int64_t rows, bool ends_in_pad) {
  const int64_t place = table.size(0) - (ends_in_pad ? 1 : 0);
  const at::Tensor row =
      table.dim() == 1 ? table.amin(0, /*keepdim=*/true) : table.mean(0, /*keepdim=*/true);
  std::vector parts(rows - table.size(0), row);
  parts.insert(parts.begin(), table.slice(0, 0, place));
  parts.push_back(table.slice(0, place));
  return at::cat(parts);
}

}  // namespace

InitialShape initial_shape(const ModelConfig& stored, const ConfigAndKeys& asked) {
  const ModelConfig& wanted = asked.config.model;
  const std::set<std::string>& given = asked.in_overrides;

  ModelConfig model = stored.with_dropout_of(wanted);
  if (given.contains("model.encoder_layers")) {
    model.encoder_layers = std::min(model.encoder_layers, wanted.encoder_layers);
  }
  if (given.contains("model.decoder_layers")) {
    model.decoder_layers = std::min(model.decoder_layers, wanted.decoder_layers);
  }
  if (given.contains("model.positions") && wanted.positions == Positions::kMarian &&
      stored.positions == Positions::kSinusoidal) {
    model.positions = Positions::kMarian;
  }

  std::vector<std::string> ignored = shape_differences(model, wanted);
  std::erase_if(ignored, [&](const std::string& line) {
    const std::string key = line.substr(0, line.find(' '));
    return !given.contains(key) && !asked.in_own_files.contains(key);
  });
  return {model, ignored};
}

std::vector<int64_t> evenly_spaced_layers(int64_t stored, int64_t count) {
  std::vector<int64_t> layers(count);
  for (int64_t i = 1; i < count; ++i)
    layers[i] = (i * (stored - 1) + (count - 1) / 2) / (count - 1);
  return layers;
}

std::vector<float> initial_weights(const StoredModel& init, const ModelConfig& shape,
                                   const FlatLayout& layout) {
  const bool ends_in_pad = Vocabulary::load(init.folder).ends_in_pad();
  const FlatLayout stored_layout = init.manifest.layout();
  std::vector<float> stored = read_weights(init.folder, init.manifest, stored_layout);
  std::vector<float> weights(layout.size());
  for (const FlatLayout::Entry& entry : layout.entries()) {
    at::Tensor values = view_in(
        stored, stored_layout.at(stored_name(entry.name, init.manifest.config.model, shape)));
    if (values.size(0) < entry.shape.front()) {
      values = with_rows_for_tags(values, entry.shape.front(), ends_in_pad);
    }
    view_in(weights, entry).copy_(values);
  }
  return weights;
}

}  // namespace attend
