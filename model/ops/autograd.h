#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

// The one place that knows LibTorch's autograd classes, whose headers are slow to compile.
namespace attend::ops {

using at::Tensor;

// From the output's gradient to the gradients of the inputs, in their order. It also adds to the
// gradients of the parameters that it used, which autograd never sees.
using Backward = std::function<std::vector<Tensor>(const Tensor& output_gradient)>;

// Returns `output`, recorded as computed from `inputs`, of which some may be undefined.
Tensor differentiable(const Tensor& output, const std::vector<Tensor>& inputs, Backward backward);

// Returns `x`. Backward calls `action` when it is done with all that was computed after this call:
// autograd runs its steps in the reverse order of their making.
Tensor on_backward(const Tensor& x, std::function<void()> action);

// Runs backward from `output` on the calling thread.
void backpropagate(const Tensor& output, const Tensor& output_gradient);

}  // namespace attend::ops
