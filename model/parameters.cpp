#include "model/parameters.h"

#include <ATen/ops/zeros.h>
#include <fmt/format.h>
#include <fnmatch.h>

#include <cmath>
#include <span>

#include <functional>
#include "core/base/arithmetic.h"
#include "core/base/errors.h"
#include "core/base/random.h"

namespace attend {

using enum ParameterRole;

// "encoder.layers.1" stands for encoder.layers.1.*, and not for encoder.layers.10.*.
static bool is_in_part(const std::string& tensor, const std::string& part) {
  return fnmatch(part.c_str(), tensor.c_str(), 0) == 0 ||
         fnmatch((part + ".*").c_str(), tensor.c_str(), 0) == 0;
}

Parameters::Parameters(const ModelConfig& config, int64_t vocabulary_size,
                       std::vector<std::string> freeze, int64_t ranks)
    : config_(config), freeze_(std::move(freeze)), ranks_(ranks) {
  if (config.start_token >= vocabulary_size || config.target_pieces > vocabulary_size) {
    throw InputError("model.start_token or model.target_pieces is past the vocabulary's {} pieces",
                     vocabulary_size);
  }
  // A first pass measures the regions, so that a second can begin each behind the one before.
  lay_out(vocabulary_size);
  check_freeze();
  int64_t start = 0;
  for (FlatLayout& region : regions_) {
    buffers_->frozen_from = start;  // in the end, that of the last region
    const int64_t size = std::exchange(region, {}).size();
    region.skip(std::exchange(start, start + size));
  }
  lay_out(vocabulary_size);
  for (const Region region : {kTables, kVectors, kMatrices}) layout_.append(regions_[region]);
  layout_.append_frozen(regions_[kFrozen]);
}

void Parameters::lay_out(int64_t vocabulary_size) {
  source_projections.clear();
  encoder = decoder = {};
  initializers_.clear();
  dropout_sites_ = 0;

  const int64_t stored_size = round_up(vocabulary_size, 64);
  const auto table = [&](const char* name) {
    return add_table(name, vocabulary_size, stored_size);
  };
  decoder.embedding = table("embedding.weight");
  encoder.embedding =
      config_.has_source_table() ? table("encoder.embedding.weight") : decoder.embedding;
  output.weight = config_.has_output_table() ? table("output.weight") : decoder.embedding;
  if (config_.output_bias) {
    FlatLayout& region = region_for(kOutputBias, kVector);
    output.bias = {buffers_, region.add(kOutputBias, {vocabulary_size}, kVector), {stored_size}};
    region.skip(stored_size - vocabulary_size);
  }
  if (config_.positions == Positions::kLearned) {
    const int64_t rows = config_.max_positions;
    encoder.positions = add_table("encoder.positions.weight", rows, rows);
    decoder.positions = add_table("decoder.positions.weight", rows, rows);
  }
  add_layers("encoder", config_.encoder_layers, /*attends_to_source=*/false, encoder);
  add_layers("decoder", config_.decoder_layers, /*attends_to_source=*/true, decoder);
  for (const Region region : {kVectors, kMatrices}) regions_[region].align(ranks_);

  bool is_any_trained = false;
  for (Stack* stack : {&encoder, &decoder}) {
    is_any_trained =
        is_any_trained || stack->embedding.is_trained() || stack->positions.is_trained();
    for (Layer& layer : stack->layers) {
      layer.needs_backward = is_any_trained = is_any_trained || layer.needs_backward;
    }
  }
  decoder.layers.back().needs_backward = true;  // else the loss would take this for a validation
}

void Parameters::check_freeze() const {
  for (const std::string& part : freeze_) {
    const auto is_named = [&](const FlatLayout::Entry& entry) {
      return is_in_part(entry.name, part);
    };
    if (std::ranges::any_of(regions_[kFrozen].entries(), is_named)) continue;
    throw InputError(
        "train.freeze has '{}', which is no part of this model. Parts are such as embedding, "
        "encoder, encoder.layers.{} and decoder.layers.*.self_attention",
        part, config_.encoder_layers - 1);
  }
  if (trained_tensors() == 0) throw InputError("train.freeze leaves nothing to train");
}

FlatLayout& Parameters::region_for(const std::string& name, ParameterRole role) {
  if (std::ranges::any_of(freeze_, std::bind_front(is_in_part, name))) return regions_[kFrozen];
  return regions_[role == kEmbedding ? kTables : role == kVector ? kVectors : kMatrices];
}

int64_t Parameters::trained_tensors() const {
  return std::ssize(regions_[kTables].entries()) + std::ssize(regions_[kVectors].entries()) +
         std::ssize(regions_[kMatrices].entries());
}

void Parameters::add_source_projection(const WeightAndBias& of_layer) {
  if (!source_projections.empty()) {
    auto& [last, layers] = source_projections.back();
    const auto weight = last.weight.joined_with(of_layer.weight);
    const auto bias = last.bias.joined_with(of_layer.bias);
    if (weight && bias) {
      last = {*weight, *bias};
      ++layers;
      return;
    }
  }
  source_projections.push_back({of_layer, 1});
}

// A layer's needs_backward is left telling whether the layer itself is trained.
void Parameters::add_layers(const std::string& name, int64_t count, bool attends_to_source,
                            Stack& stack) {
  const int64_t d_model = config_.d_model;
  const Projection query{"query", config_.heads * config_.key_size()};
  const Projection key{"key", query.width};
  const Projection value{"value", config_.heads * config_.value_size()};
  stack.dropout_site = dropout_sites_++;
  stack.layers.resize(count);
  const auto prefix_of = [&](int64_t index, const char* sublayer) {
    return fmt::format("{}.layers.{}.{}.", name, index, sublayer);
  };
  const auto add_to_layer = [&](int64_t index, const std::function<void(Layer&)>& add) {
    const int64_t before = trained_tensors();
    add(stack.layers[index]);
    stack.layers[index].needs_backward |= trained_tensors() > before;
  };

  for (int64_t index = 0; attends_to_source && index < count; ++index) {
    add_to_layer(index, [&](Layer& layer) {
      layer.cross_attention.key_value =
          add_projections(prefix_of(index, "cross_attention"), {key, value}, d_model);
      add_source_projection(layer.cross_attention.key_value);
    });
  }
  for (int64_t index = 0; index < count; ++index) {
    add_to_layer(index, [&](Layer& layer) {
      layer.first_offset = regions_[kMatrices].size();
      std::string prefix = prefix_of(index, "self_attention");
      layer.self_attention.query_key_value = add_projections(prefix, {query, key, value}, d_model);
      add_sublayer_end(prefix, value.width, layer.self_attention);

      if (attends_to_source) {
        prefix = prefix_of(index, "cross_attention");
        layer.cross_attention.query = add_projections(prefix, {query}, d_model);
        add_sublayer_end(prefix, value.width, layer.cross_attention);
      }

      prefix = prefix_of(index, "feed_forward");
      layer.feed_forward.inner = add_projections(prefix, {{"inner", config_.d_ff}}, d_model);
      add_sublayer_end(prefix, config_.d_ff, layer.feed_forward);
      layer.end_offset = regions_[kMatrices].size();
    });
  }
  if (config_.norm == NormPlace::kPost) return;
  add_to_layer(count - 1,
               [&](Layer&) { stack.final_norm = add_gain_and_bias(name + ".final_norm"); });
}

void Parameters::add_sublayer_end(const std::string& prefix, int64_t input_width,
                                  Sublayer& sublayer) {
  sublayer.output = add_projections(prefix, {{"output", config_.d_model}}, input_width);
  sublayer.norm = add_gain_and_bias(prefix + "norm");
  sublayer.dropout_site = dropout_sites_++;
}

Parameter Parameters::add_table(const std::string& name, int64_t rows, int64_t stored_rows) {
  FlatLayout& region = region_for(name, kEmbedding);
  const int64_t offset = region.add(name, {rows, config_.d_model}, kEmbedding);
  region.skip((stored_rows - rows) * config_.d_model);
  region.align(ranks_);
  initializers_.push_back({name, Start::kNormal, offset, {rows, config_.d_model}});
  return {buffers_, offset, {stored_rows, config_.d_model}};
}

// Projections of one input are one matrix to the model and to Xavier's rule, and several in files.
WeightAndBias Parameters::add_projections(const std::string& prefix,
                                          const std::vector<Projection>& parts,
                                          int64_t input_width) {
  const auto side_by_side = [&](const char* suffix, Shape shape, ParameterRole role) -> Parameter {
    const std::string first = prefix + parts.front().name + suffix;
    FlatLayout& region = region_for(first, role);
    const int64_t offset = region.size();
    int64_t total_width = 0;
    for (const auto& [part, width] : parts) {
      const std::string name = prefix + part + suffix;
      if (&region_for(name, role) != &region) {
        throw InputError(
            "train.freeze parts {} from {}, but they are computed as one: freeze both or neither",
            name, first);
      }
      shape.front() = width;
      region.add(name, shape, role);
      total_width += width;
    }
    region.align();
    shape.front() = total_width;
    if (role == kMatrix) {
      initializers_.push_back({prefix + parts.front().name, Start::kXavierUniform, offset, shape});
    }
    return {buffers_, offset, shape};
  };
  return {side_by_side(".weight", {0, input_width}, kMatrix), side_by_side(".bias", {0}, kVector)};
}

WeightAndBias Parameters::add_gain_and_bias(const std::string& name) {
  const Shape shape{config_.d_model};
  const auto add = [&](const char* suffix) {
    FlatLayout& region = region_for(name + suffix, kVector);
    const Parameter vector(buffers_, region.add(name + suffix, shape, kVector), shape);
    region.align();
    return vector;
  };
  const WeightAndBias norm{add(".weight"), add(".bias")};
  initializers_.push_back({name, Start::kOnes, norm.weight.offset(), shape});
  return norm;
}

void Parameters::allocate(at::Device device, at::ScalarType compute_type, bool with_gradients) {
  const auto zeros = [&] {
    return at::zeros({layout_.size()}, at::dtype(at::kFloat).device(device));
  };
  buffers_->weights = zeros();
  buffers_->compute_weights = buffers_->weights.to(compute_type);
  if (with_gradients) buffers_->gradients = zeros();
}

void Parameters::initialize(uint64_t seed) {
  const at::Tensor weights = at::zeros({layout_.size()}, at::kFloat);
  for (const auto& [name, start, offset, shape] : initializers_) {
    const std::span values(weights.data_ptr<float>() + offset, elements_of(shape));
    Random random(derive_key(name, {seed}));
    if (start == Start::kOnes) {
      std::ranges::fill(values, 1);
    } else if (start == Start::kNormal) {
      const double deviation = 1 / std::sqrt(config_.d_model);
      for (float& value : values) value = deviation * random.normal();
    } else {
      const double limit = std::sqrt(6.0 / (shape[0] + shape[1]));
      for (float& value : values) value = limit * (2 * random.uniform() - 1);
    }
  }
  assign(weights);
}

void Parameters::assign(const at::Tensor& weights) {
  buffers_->weights.copy_(weights);
  refresh_compute_weights();
}

void Parameters::refresh_compute_weights() {
  buffers_->compute_weights.copy_(buffers_->weights);  // nothing to do where they are one tensor
}

}  // namespace attend
