#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

// The one place that knows LibTorch's autograd classes, whose headers are slow to compile.
//
// Autograd only orders the ops' backward functions and hands gradients between them. Kernels write
// through raw pointers, which its version counters do not see, so signatures say what is written:
//
//   const Tensor&   is only read, though backward may read it again: leave it unchanged till then
//   Tensor&         is written in place, or added to
//   Tensor&&        is consumed: the op reuses its memory, and no one else may read it afterwards
//   Parameter       is read in forward, and backward adds to its gradient
namespace attend::ops {

using at::Tensor;

// From the output's gradient to the gradients of the inputs, in their order. It also adds to the
// gradients of the parameters that it used, which autograd never sees.
using Backward = std::function<std::vector<Tensor>(const Tensor& output_gradient)>;

// Returns `output`, recorded as computed from `inputs`, of which some may be undefined.
Tensor differentiable(const Tensor& output, const std::vector<Tensor>& inputs, Backward backward);

// An activation with several readers, such as a sub-layer's input, which the residual reads too.
// Autograd would add their gradients in a kernel of its own. Here each reader's backward is handed
// the sum of the later readers' gradients, and adds its own in the kernel that computes it.
class Shared {
 public:
  explicit Shared(Tensor x) : x_(std::move(x)), needs_gradient_(x_.requires_grad()) {}

  // False if all that x was computed from is frozen. A reader's backward may then return nothing.
  bool needs_gradient() const { return needs_gradient_; }

  // For the last reader, which may be any op.
  const Tensor& tensor() const { return x_; }

  // Returns this reader's gradient for x plus `later`, the sum of the later readers' gradients.
  // `later` is undefined if nothing read x later.
  using AddingBackward = std::function<Tensor(const Tensor& output_gradient, Tensor&& later)>;
  // Like differentiable(), for an `output` that was computed from x alone. Every reader but the
  // last must record its output by this.
  Tensor read_into(const Tensor& output, AddingBackward backward);

 private:
  Tensor x_;
  bool needs_gradient_;
};

// One of several equally wide blocks of a matrix's columns.
struct ColumnBlock {
  Tensor values;  // a view
  // For backward: this block's part of the whole matrix's gradient. A reader that writes its
  // gradient there, and returns that, saves a copy.
  std::function<Tensor()> gradient_memory;
};
// Cuts x, [rows, blocks * width], into `blocks` views of [rows, width].
std::vector<ColumnBlock> split_columns(const Tensor& x, int64_t blocks);

// Returns `x`. Backward calls `action` when it is done with all that was computed after this call:
// autograd runs its nodes in the reverse order of their making.
Tensor on_backward(const Tensor& x, std::function<void()> action);

// Runs backward from one output or from several, on the calling thread.
void backpropagate(const std::vector<Tensor>& outputs, const std::vector<Tensor>& output_gradients);
inline void backpropagate(const Tensor& output, const Tensor& output_gradient) {
  backpropagate(std::vector{output}, std::vector{output_gradient});
}

}  // namespace attend::ops
