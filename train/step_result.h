#pragma once

#include <ATen/core/Tensor.h>

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "core/device/host_copy.h"
#include "model/ops/loss_scale.h"

namespace attend {

// The losses and the gradient norm of one step. They are the same on every rank.
struct StepResult {
  struct Sum {
    std::string name;
    double value;
  };
  std::vector<Sum> sums;  // the objective's losses, summed over all ranks' target tokens
  double gradient_norm;   // before clipping
  double learning_rate;
  std::optional<double> loss_scale;  // only in fp16: the scale for the next step

  bool was_skipped() const { return !std::isfinite(gradient_norm); }
  // Whether the step was skipped only because the fp16 loss scale was too high. The scale has then
  // been lowered.
  bool has_overflowed() const {
    return was_skipped() && std::isfinite(sums.front().value) && loss_scale > ops::kLeastLossScale;
  }
};

// A StepResult that a GPU may still be computing.
class PendingResult {
 public:
  // `values` is fp64: a sum for each name, the gradient's norm, and the loss scale or 0.
  PendingResult(std::vector<std::string> names, const at::Tensor& values, double learning_rate)
      : names_(std::move(names)), values_(values.clone()), learning_rate_(learning_rate) {}

  // Waits for the device.
  StepResult get() const {
    const auto* value = values_.get().const_data_ptr<double>();
    StepResult result{.learning_rate = learning_rate_};
    for (const std::string& name : names_) result.sums.push_back({name, *value++});
    result.gradient_norm = *value++;
    if (*value > 0) result.loss_scale = *value;
    return result;
  }

 private:
  std::vector<std::string> names_;
  HostCopy values_;
  double learning_rate_;
};

}  // namespace attend
