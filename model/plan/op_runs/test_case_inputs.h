#pragma once

#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>

#include "model/inputs.h"
#include "model/ops/attention.h"
#include "model/ops/autograd.h"
#include "model/parameters.h"
#include "model/plan/op_runs/op_runs.h"

namespace attend::op_runs {

using at::Tensor;

// Makes the random inputs of an OpTestCase. Two objects for the same case make the same values.
class TestCaseInputs {
 public:
  explicit TestCaseInputs(const OpTestCase& test)
      : test_(test), random_(test.seed), inputs_(Inputs(test.batch, test.seed).to(test.device)) {}

  const Inputs& inputs() const { return inputs_; }
  ops::Dropout dropout(double rate, uint32_t site = 3) const {
    return inputs_.decoder_input().dropout(rate, site);
  }

  Tensor floats(const Shape& shape) {
    const Tensor values = at::empty(shape, at::kFloat);
    for (float& value : std::span(values.data_ptr<float>(), values.numel())) {
      value = 4 * random_.uniform() - 2;
    }
    return values.to(test_.device);
  }

  // A random parameter. Its gradient does not start at zero, since ops must add to it.
  Parameter parameter(const Shape& shape, double scale = 1) {
    const Tensor weights = floats({elements_of(shape)}).mul(scale);
    const ops::FlatBuffers buffers{weights, weights.to(test_.dtype), floats({weights.numel()})};
    return parameters_.emplace_back(std::make_shared<ops::FlatBuffers>(buffers), 0, shape);
  }

  // A random activation whose gradient backward() returns. It is a copy, so an op may overwrite it.
  Tensor activation(int64_t rows, int64_t width) {
    return leaves_.emplace_back(floats({rows, width}).to(test_.dtype).requires_grad_()).clone();
  }
  Tensor target_activation(int64_t width) { return activation(test_.batch.target.size(), width); }

  Tensor scalar(double value) const {
    return at::full({}, value, at::dtype(at::kDouble).device(test_.device));
  }
  Tensor loss_scale() const { return test_.dtype == at::kHalf ? scalar(64) : Tensor(); }

  // A random activation, with a bias that counts as already added to it.
  ops::Projected projected(int64_t rows, int64_t width) {
    return {activation(rows, width), parameter({width})};
  }

  // Backpropagates a random gradient. Returns `output`, and the gradients of all inputs made so
  // far.
  Tensors backward(const Tensor& output) {
    Tensors results{output.detach().clone()};
    ops::backpropagate(output, floats(output.sizes().vec()).to(test_.dtype));
    for (const Tensor& leaf : leaves_) results.push_back(leaf.grad());
    for (const Parameter& parameter : parameters_) results.push_back(parameter.gradient());
    return results;
  }

 private:
  const OpTestCase& test_;
  Random random_;
  Inputs inputs_;
  Tensors leaves_;
  std::vector<Parameter> parameters_;
};

}  // namespace attend::op_runs
