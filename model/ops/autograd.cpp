#include "model/ops/autograd.h"

#include <c10/core/AutogradState.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>

#include "core/timing.h"

namespace attend::ops {
namespace {

namespace autograd = torch::autograd;

class BackwardNode : public autograd::Node {
 public:
  BackwardNode(const std::vector<Tensor>& inputs, Backward backward)
      : Node(autograd::collect_next_edges(inputs)), backward_(std::move(backward)) {}

  // Frees the saved activations as soon as they have served.
  void release_variables() override { backward_ = nullptr; }

 protected:
  autograd::variable_list apply(autograd::variable_list&& gradients) override {
    const timing::Scope scope(timing::ops(), op_);
    return backward_(gradients.front());
  }

 private:
  Backward backward_;
  std::string_view op_ = timing::ops().current();
};

}  // namespace

Tensor differentiable(const Tensor& output, const std::vector<Tensor>& inputs, Backward backward) {
  if (!at::GradMode::is_enabled()) return output;
  // A new handle on the same memory, so that `backward` may hold `output` without a cycle.
  Tensor recorded = output.variable_data();
  autograd::set_history(recorded, std::make_shared<BackwardNode>(inputs, std::move(backward)));
  return recorded;
}

Tensor on_backward(const Tensor& x, std::function<void()> action) {
  return differentiable(x, {x}, [action = std::move(action)](const Tensor& gradient) {
    action();
    return std::vector{gradient};
  });
}

void backpropagate(const Tensor& output, const Tensor& output_gradient) {
  // Else a GPU's backward runs on a thread of autograd's, and on_backward's actions with it.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  autograd::backward({output}, {output_gradient});
}

}  // namespace attend::ops
