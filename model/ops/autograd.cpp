#include "model/ops/autograd.h"

#include <ATen/ops/empty.h>
#include <c10/core/AutogradState.h>
#include <c10/util/ScopeExit.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>

#include "core/base/activity.h"
#include "core/base/timing.h"
#include "model/ops/deferred_sums.h"

namespace attend::ops {
namespace {

namespace autograd = torch::autograd;

// An exception would end autograd's pass with nodes still in its queue, whose gradients would then
// hold their memory for good. So the first is kept here, and the rest of the pass does nothing.
thread_local std::exception_ptr backward_error;

class BackwardNode : public autograd::Node {
 public:
  using Function = std::function<std::vector<Tensor>(const std::vector<Tensor>& output_gradients)>;

  BackwardNode(const std::vector<Tensor>& inputs, Function backward)
      : Node(autograd::collect_next_edges(inputs)), backward_(std::move(backward)) {}

  // Frees the saved activations as soon as they have served.
  void release_variables() override { backward_ = nullptr; }

 protected:
  autograd::variable_list apply(autograd::variable_list&& gradients) override {
    const timing::Scope scope(timing::ops(), op_);
    activity::tick();  // tells the watchdog that a long backward pass is not a hang
    try {
      if (!backward_error) return backward_(gradients);
    } catch (...) {
      backward_error = std::current_exception();
    }
    return autograd::variable_list(num_outputs());
  }

 private:
  Function backward_;
  std::string_view op_ = timing::ops().current();
};

}  // namespace

Tensor differentiable(const Tensor& output, const std::vector<Tensor>& inputs, Backward backward) {
  if (!at::GradMode::is_enabled()) return output;
  // A new handle on the same memory, so that `backward` may hold `output` without a cycle.
  Tensor recorded = output.variable_data();
  const auto of_one_output = [backward =
                                  std::move(backward)](const std::vector<Tensor>& gradients) {
    return backward(gradients.front());
  };
  autograd::set_history(recorded, std::make_shared<BackwardNode>(inputs, of_one_output));
  return recorded;
}

// The node has x itself as a second output, which is what the later readers get.
Tensor Shared::read_into(const Tensor& output, AddingBackward backward) {
  if (!at::GradMode::is_enabled()) return output;
  const auto node = std::make_shared<BackwardNode>(
      std::vector{x_}, [backward = std::move(backward)](const std::vector<Tensor>& gradients) {
        const Tensor& later = gradients[1];
        return std::vector{backward(gradients[0], later.defined() ? later.contiguous() : Tensor())};
      });
  Tensor recorded = output.variable_data();
  x_ = x_.variable_data();
  autograd::set_history(recorded, node);
  autograd::set_history(x_, node);
  return recorded;
}

std::vector<ColumnBlock> split_columns(const Tensor& x, int64_t blocks) {
  const int64_t width = x.size(1) / blocks;
  const auto whole = std::make_shared<Tensor>();  // the gradient, once backward has asked for it
  const auto memory_of = [whole, width, sizes = x.sizes().vec(),
                          options = x.options()](int64_t block) {
    if (!whole->defined()) *whole = at::empty(sizes, options);
    return whole->narrow(1, block * width, width);
  };
  const auto join = [=](const std::vector<Tensor>& gradients) {
    for (int64_t block = 0; block < blocks; ++block) {
      const Tensor place = memory_of(block);
      if (!gradients[block].defined()) {
        place.zero_();
      } else if (gradients[block].data_ptr() != place.data_ptr()) {
        place.copy_(gradients[block]);
      }
    }
    return std::vector{std::exchange(*whole, {})};
  };
  const auto node =
      at::GradMode::is_enabled() ? std::make_shared<BackwardNode>(std::vector{x}, join) : nullptr;
  std::vector<ColumnBlock> result;
  for (int64_t block = 0; block < blocks; ++block) {
    const Tensor values = x.detach().narrow(1, block * width, width).variable_data();
    if (node) autograd::set_history(values, node);
    result.push_back({values, [=] { return memory_of(block); }});
  }
  return result;
}

Tensor on_backward(const Tensor& x, std::function<void()> action) {
  return differentiable(x, {x}, [action = std::move(action)](const Tensor& gradient) {
    finish_deferred_sums();
    action();
    return std::vector{gradient};
  });
}

void backpropagate(const std::vector<Tensor>& outputs,
                   const std::vector<Tensor>& output_gradients) {
  // Else a GPU's backward runs on a thread of autograd's, and on_backward's actions with it.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  const auto after_an_error = c10::make_scope_exit([] {
    forget_deferred_sums();
    backward_error = nullptr;
  });
  autograd::backward(outputs, output_gradients);
  if (backward_error) std::rethrow_exception(backward_error);
  finish_deferred_sums();
}

}  // namespace attend::ops
