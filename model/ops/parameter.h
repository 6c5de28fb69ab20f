#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <memory>
#include <optional>

#include "core/flat_layout.h"

namespace attend::ops {

// The flat buffers that all parameters of a model are views into.
struct FlatBuffers {
  at::Tensor weights;          // fp32
  at::Tensor compute_weights;  // `weights` itself, or a copy in bf16 or fp16
  at::Tensor gradients;        // fp32; undefined in a model that only translates
  at::Tensor loss_scale;  // fp64 scalar that `gradients` are multiplied by; only in fp16 training
  int64_t frozen_from = INT64_MAX;  // the offset at which the frozen tensors begin
  // If set, project() shows it each input, and where the matrices lie that the input meets.
  std::function<void(Range matrices, const at::Tensor& input)> watch_projection;
};

// One tensor of the model: an offset and a shape in the flat buffers.
//
// Ops must read a vector by value(), in fp32, and a matrix or a table by compute_value(). A sharded
// optimizer (ZeRO) keeps only those copies up to date on all ranks.
class Parameter {
 public:
  Parameter() = default;
  Parameter(std::shared_ptr<const FlatBuffers> buffers, int64_t offset, Shape shape)
      : buffers_(std::move(buffers)), offset_(offset), shape_(std::move(shape)) {}

  bool defined() const { return buffers_ != nullptr; }
  int64_t offset() const { return offset_; }
  // False if frozen or undefined. Nothing reads a frozen parameter's gradient, so an op may skip
  // it.
  bool is_trained() const { return defined() && offset_ < buffers_->frozen_from; }
  // Returns one parameter with the rows of this one and then those of `next`. Returns nothing
  // unless `next` lies right behind this one, and both are trained or both frozen.
  std::optional<Parameter> joined_with(const Parameter& next) const;
  at::ScalarType compute_type() const { return buffers_->compute_weights.scalar_type(); }

  at::Tensor value() const { return view(buffers_->weights); }
  at::Tensor compute_value() const { return view(buffers_->compute_weights); }
  at::Tensor gradient() const { return view(buffers_->gradients); }

  void show_input(const at::Tensor& input) const {
    if (buffers_->watch_projection)
      buffers_->watch_projection({offset_, offset_ + elements_of(shape_)}, input);
  }

  // For the reference ops: the value in fp32, recorded so that backward adds to gradient().
  at::Tensor tracked() const;

  // Raw fp32 pointers for the kernels, or null if this parameter is undefined. Use value_data()
  // only for a vector.
  const float* value_data() const { return defined() ? data(buffers_->weights) : nullptr; }
  float* gradient_data() const { return defined() ? data(buffers_->gradients) : nullptr; }

 private:
  at::Tensor view(const at::Tensor& flat) const;
  float* data(const at::Tensor& flat) const { return flat.data_ptr<float>() + offset_; }

  std::shared_ptr<const FlatBuffers> buffers_;
  int64_t offset_ = 0;
  Shape shape_;
};

// A projection's matrix [out, in] and bias, or a LayerNorm's gain and shift.
struct WeightAndBias {
  Parameter weight;
  Parameter bias;
};

}  // namespace attend::ops
