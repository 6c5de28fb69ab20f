#include "model/parameters.h"

#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include <cmath>
#include <span>

#include "core/base/arithmetic.h"
#include "core/base/random.h"

namespace attend {

using enum ParameterRole;

Parameters::Parameters(const ModelConfig& config, int64_t vocabulary_size) : config_(config) {
  const int64_t stored_size = round_up(vocabulary_size, 64);
  embedding = add_table("embedding.weight", vocabulary_size, stored_size);
  if (config.output_bias) {
    output_bias = {
        buffers_, layout_.add("embedding.bias", {vocabulary_size}, kVector), {stored_size}};
    layout_.skip(stored_size - vocabulary_size);
  }
  if (config.positions == Positions::kLearned) {
    const int64_t rows = config.max_positions;
    encoder.positions = add_table("encoder.positions.weight", rows, rows);
    decoder.positions = add_table("decoder.positions.weight", rows, rows);
  }
  add_layers("encoder", config.encoder_layers, /*attends_to_source=*/false, encoder);
  add_layers("decoder", config.decoder_layers, /*attends_to_source=*/true, decoder);
}

void Parameters::add_layers(const std::string& name, int64_t count, bool attends_to_source,
                            Stack& stack) {
  const int64_t d_model = config_.d_model;
  const Projection query{"query", config_.heads * config_.key_size()};
  const Projection key{"key", query.width};
  const Projection value{"value", config_.heads * config_.value_size()};
  stack.dropout_site = dropout_sites_++;
  for (int64_t index = 0; index < count; ++index) {
    Layer& layer = stack.layers.emplace_back(Layer{.first_offset = layout_.size()});
    std::string prefix = fmt::format("{}.layers.{}.self_attention.", name, index);
    layer.self_attention.query_key_value = add_projections(prefix, {query, key, value}, d_model);
    add_sublayer_end(prefix, value.width, layer.self_attention);

    if (attends_to_source) {
      prefix = fmt::format("{}.layers.{}.cross_attention.", name, index);
      layer.cross_attention.query = add_projections(prefix, {query}, d_model);
      layer.cross_attention.key_value = add_projections(prefix, {key, value}, d_model);
      add_sublayer_end(prefix, value.width, layer.cross_attention);
    }

    prefix = fmt::format("{}.layers.{}.feed_forward.", name, index);
    layer.feed_forward.inner = add_projections(prefix, {{"inner", config_.d_ff}}, d_model);
    add_sublayer_end(prefix, config_.d_ff, layer.feed_forward);
    layer.end_offset = layout_.size();
  }
  if (config_.norm == NormPlace::kPre) stack.final_norm = add_gain_and_bias(name + ".final_norm");
  stack.layers.back().end_offset = layout_.size();
}

void Parameters::add_sublayer_end(const std::string& prefix, int64_t input_width,
                                  Sublayer& sublayer) {
  sublayer.output = add_projections(prefix, {{"output", config_.d_model}}, input_width);
  sublayer.norm = add_gain_and_bias(prefix + "norm");
  sublayer.dropout_site = dropout_sites_++;
}

Parameter Parameters::add_table(const std::string& name, int64_t rows, int64_t stored_rows) {
  const int64_t offset = layout_.add(name, {rows, config_.d_model}, kEmbedding);
  layout_.skip((stored_rows - rows) * config_.d_model);
  layout_.align();
  initializers_.push_back({name, Start::kNormal, offset, {rows, config_.d_model}});
  return {buffers_, offset, {stored_rows, config_.d_model}};
}

// Projections of one input are one matrix to the model and to Xavier's rule, and several in files.
WeightAndBias Parameters::add_projections(const std::string& prefix,
                                          const std::vector<Projection>& parts,
                                          int64_t input_width) {
  const int64_t weight_offset = layout_.size();
  int64_t total_width = 0;
  for (const auto& [name, width] : parts) {
    layout_.add(prefix + name + ".weight", {width, input_width}, kMatrix);
    total_width += width;
  }
  layout_.align();
  const int64_t bias_offset = layout_.size();
  for (const auto& [name, width] : parts) layout_.add(prefix + name + ".bias", {width}, kVector);
  layout_.align();
  const Shape shape{total_width, input_width};
  initializers_.push_back(
      {prefix + parts.front().name, Start::kXavierUniform, weight_offset, shape});
  return {{buffers_, weight_offset, shape}, {buffers_, bias_offset, {total_width}}};
}

WeightAndBias Parameters::add_gain_and_bias(const std::string& name) {
  const Shape shape{config_.d_model};
  const int64_t gain_offset = layout_.add(name + ".weight", shape, kVector);
  layout_.align();
  const int64_t shift_offset = layout_.add(name + ".bias", shape, kVector);
  layout_.align();
  initializers_.push_back({name, Start::kOnes, gain_offset, shape});
  return {{buffers_, gain_offset, shape}, {buffers_, shift_offset, shape}};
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
