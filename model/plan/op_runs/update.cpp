#include <ATen/ops/arange.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <cmath>

#include "model/ops/adam.h"
#include "model/ops/loss_scale.h"
#include "model/ops/move_rows.h"
#include "model/ops/muon.h"
#include "model/plan/op_runs/op_runs.h"
#include "model/plan/op_runs/test_case_inputs.h"

namespace attend::op_runs {

// Three steps with a skipped one among them. The later ones clip, decay and average.
static Tensors run_optimizer(OptimizerChoice optimizer, const Kernels& kernels,
                             const OpTestCase& test) {
  TestCaseInputs random(test);
  const Shape size{test.batch.target.size() * test.model.d_model};
  const Parameter weights = random.parameter(size);
  ops::AdamBuffers buffers{weights.value(), weights.compute_value(), weights.gradient(),
                           random.floats(size), random.floats(size).square()};
  const at::TensorOptions on_device = at::device(test.device);
  ops::AdamStep step{.learning_rate = 0.5,
                     .beta1 = 0.9,
                     .beta2 = 0.98,
                     .epsilon = 1e-2,
                     .gradient_scale = 0.5,
                     .norm = at::zeros({}, on_device.dtype(at::kDouble)),
                     .steps = at::zeros({}, on_device.dtype(at::kLong))};
  const Tensor average = random.floats(size);
  for (const double start : {1.0, double{NAN}, 0.0, 0.0}) {
    Tensor squared_norm = random.scalar(start);
    buffers.gradients.add_(random.floats(size));
    const Tensor loss_scale = random.loss_scale();
    if (loss_scale.defined()) buffers.gradients.mul_(loss_scale);
    ops::unscale_and_add_squares(kernels, buffers.gradients, loss_scale, squared_norm);
    ops::norm_and_count(kernels, squared_norm, step.gradient_scale, step.norm, step.steps);
    if (optimizer == OptimizerChoice::kMuon) {  // without the iterations, which are only GEMMs and
                                                // would magnify rounding
      ops::muon(kernels, {&buffers, 1}, {size[0], 1}, step, /*iterations=*/{});
    } else {
      ops::adam(kernels, buffers, step);
    }
    step.clip_norm = 0.2 * std::sqrt(size[0]);  // about a third of the norm
    step.weight_decay = 0.3;
    step.moving_average_decay = 0.6;
    buffers.moving_average = average;
  }
  return {step.norm,
          step.steps,
          buffers.weights,
          buffers.compute_weights,
          buffers.gradients,
          buffers.first_moments,
          buffers.second_moments,
          average};
}

Tensors run_adam(const Kernels& kernels, const OpTestCase& test) {
  return run_optimizer(OptimizerChoice::kAdam, kernels, test);
}

Tensors run_muon(const Kernels& kernels, const OpTestCase& test) {
  return run_optimizer(OptimizerChoice::kMuon, kernels, test);
}

// From just before the scale grows, at its ceiling, at its floor and between.
Tensors run_loss_scale(const Kernels& kernels, const OpTestCase& test) {
  const TestCaseInputs inputs(test);
  Tensors results;
  for (const double scale : {ops::kLargestLossScale, 8.0, ops::kLeastLossScale}) {
    for (const auto& [loss, norm] :
         {std::pair<double, double>(1, 1), {1, INFINITY}, {1, NAN}, {NAN, NAN}}) {
      Tensor state =
          at::stack({inputs.scalar(scale), inputs.scalar(ops::kStepsToGrowLossScale - 2)});
      for (int step = 0; step < 2; ++step) {
        ops::update_loss_scale(kernels, inputs.scalar(loss), inputs.scalar(norm), state);
        results.push_back(state.add(0.01).log2());
      }
    }
  }
  return {at::stack(results)};
}

Tensors run_move_rows(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs inputs(test);
  const int64_t rows = test.batch.target.size();
  const Tensor order = at::arange(2 * rows - 1, 0, -2).to(test.device);
  Tensor table = inputs.floats({2 * rows, test.model.d_model});
  Tensor packed = inputs.floats({rows, test.model.d_model});
  ops::pack_rows(kernels, table, order, packed);
  ops::unpack_rows(kernels, inputs.floats({rows, test.model.d_model}), order, table);
  return {packed, table};
}

}  // namespace attend::op_runs
