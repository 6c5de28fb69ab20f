#include "model/parameters.h"

#include <ATen/ops/zeros.h>
#include <fmt/format.h>
#include <fnmatch.h>

#include <cmath>
#include <functional>
#include <ranges>
#include <span>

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

static bool holds_any_of(const FlatLayout& region, const std::string& part) {
  return std::ranges::any_of(region.entries() | std::views::reverse,
                             [&](const auto& entry) { return is_in_part(entry.name, part); });
}

void Parameters::lay_out(const std::function<void()>& declare, std::vector<std::string> freeze,
                         int64_t ranks) {
  freeze_ = std::move(freeze);
  ranks_ = ranks;
  const auto lay_out_regions = [&] {
    initializers_.clear();
    dropout_sites_ = 0;
    declare();
    for (const Region region : {kVectors, kMatrices}) regions_[region].align(ranks_);
  };
  // A first pass measures the regions, so that a second can begin each behind the one before.
  lay_out_regions();
  check_freeze();
  int64_t start = 0;
  for (FlatLayout& region : regions_) {
    buffers_->frozen_from = start;  // the loop leaves it at the start of kFrozen
    const int64_t size = std::exchange(region, {}).size();
    region.skip(std::exchange(start, start + size));
  }
  lay_out_regions();
  for (const Region region : {kTables, kVectors, kMatrices}) layout_.append(regions_[region]);
  layout_.append_frozen(regions_[kFrozen]);
}

void Parameters::check_freeze() const {
  for (const std::string& part : freeze_) {
    if (holds_any_of(regions_[kFrozen], part)) continue;
    throw InputError(
        "train.freeze has '{}', which is no part of this model. Parts are such as embedding, "
        "encoder, encoder.layers.0 and decoder.layers.*.self_attention",
        part);
  }
  if (!trains_any_of("*")) throw InputError("train.freeze leaves nothing to train");
}

FlatLayout& Parameters::region_for(const std::string& name, ParameterRole role) {
  if (std::ranges::any_of(freeze_, std::bind_front(is_in_part, name))) return regions_[kFrozen];
  return regions_[role == kEmbedding ? kTables : role == kVector ? kVectors : kMatrices];
}

bool Parameters::trains_any_of(const std::string& part) const {
  return std::ranges::any_of(std::array{kTables, kVectors, kMatrices},
                             [&](Region region) { return holds_any_of(regions_[region], part); });
}

Parameter Parameters::add_table(const std::string& name, int64_t rows, int64_t stored_rows,
                                int64_t width) {
  FlatLayout& region = region_for(name, kEmbedding);
  const int64_t offset = region.add(name, {rows, width}, kEmbedding);
  region.skip((stored_rows - rows) * width);
  region.align(ranks_);
  initializers_.push_back({name, Init::kNormal, offset, {rows, width}});
  return {buffers_, offset, {stored_rows, width}};
}

Parameter Parameters::add_vector(const std::string& name, int64_t size, int64_t stored_size) {
  FlatLayout& region = region_for(name, kVector);
  const int64_t offset = region.add(name, {size}, kVector);
  region.skip(stored_size - size);
  region.align();
  return {buffers_, offset, {stored_size}};
}

Parameter Parameters::add_side_by_side(const std::string& prefix,
                                       const std::vector<Projection>& parts, Shape shape) {
  const ParameterRole role = shape.size() == 1 ? kVector : kMatrix;
  const char* suffix = role == kVector ? ".bias" : ".weight";
  const std::string first = prefix + parts.front().name + suffix;
  FlatLayout& region = region_for(first, role);
  const int64_t offset = region.size();
  int64_t total_width = 0;
  for (const auto& [part, width, ends_branch] : parts) {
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
  if (role == kMatrix)
    initializers_.push_back({prefix + parts.front().name, Init::kXavierUniform, offset, shape,
                             parts.front().ends_branch});
  return {buffers_, offset, shape};
}

Parameter Parameters::add_matrices(const std::string& prefix, const std::vector<Projection>& parts,
                                   int64_t input_width) {
  return add_side_by_side(prefix, parts, {0, input_width});
}

WeightAndBias Parameters::add_projections(const std::string& prefix,
                                          const std::vector<Projection>& parts,
                                          int64_t input_width) {
  return {add_matrices(prefix, parts, input_width), add_side_by_side(prefix, parts, {0})};
}

WeightAndBias Parameters::add_layer_norm(const std::string& name, int64_t width) {
  const WeightAndBias norm{add_vector(name + ".weight", width, width),
                           add_vector(name + ".bias", width, width)};
  initializers_.push_back({name, Init::kOnes, norm.weight.offset(), {width}});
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

void Parameters::initialize(uint64_t seed, double branch_scale) {
  const at::Tensor weights = at::zeros({layout_.size()}, at::kFloat);
  for (const auto& [name, init, offset, shape, ends_branch] : initializers_) {
    const std::span values(weights.data_ptr<float>() + offset, elements_of(shape));
    Random random(derive_key(name, {seed}));
    if (init == Init::kOnes) {
      std::ranges::fill(values, 1);
    } else if (init == Init::kNormal) {
      const double deviation = 1 / std::sqrt(shape[1]);
      for (float& value : values) value = deviation * random.normal();
    } else {
      const double limit =
          std::sqrt(6.0 / (shape[0] + shape[1])) * (ends_branch ? branch_scale : 1);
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
