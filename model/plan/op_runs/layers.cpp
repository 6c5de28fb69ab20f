#include <ATen/core/grad_mode.h>

#include <cmath>

#include "model/ops/add_norm.h"
#include "model/ops/bias_activation.h"
#include "model/ops/embed.h"
#include "model/ops/project.h"
#include "model/ops/ssru.h"
#include "model/plan/op_runs/op_runs.h"
#include "model/plan/op_runs/test_case_inputs.h"

namespace attend::op_runs {

// With two readers of one input, so that one adds to the other's gradient.
Tensors run_project(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  const int64_t inputs = test.model.d_model;
  ops::Shared x(random.target_activation(inputs));
  const Parameter weight = random.parameter({test.model.d_ff, inputs}, 1 / std::sqrt(inputs));
  const Tensor first = ops::project(kernels, x, weight);
  return random.backward(
      ops::project(kernels, x.tensor(), weight, random.parameter({test.model.d_ff})).add(first));
}

Tensors run_embed(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  const StackInput input = random.inputs().decoder_input();
  const int64_t d_model = test.model.d_model;
  const int64_t rows = std::min<int64_t>(test.vocabulary_size, 2048);  // more only take memory
  const Parameter table = random.parameter({rows, d_model}, 1 / std::sqrt(d_model));
  const Shape places{input.spans.longest, d_model};
  const ops::PositionTable positions = test.model.positions == Positions::kLearned
                                           ? ops::PositionTable{.learned = random.parameter(places)}
                                           : ops::PositionTable{.fixed = random.floats(places)};
  return random.backward(
      ops::embed(kernels, input.tokens.fmod(rows), input.positions, table, positions,
                 {random.dropout(test.model.dropout), random.dropout(/*cutoff*/ 0.1, /*site=*/4)},
                 token_space(test.model, test.vocabulary_size).start % rows));
}

Tensors run_add_norm(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  const ComputePlan plan{kernels};
  const int64_t width = test.model.d_model;
  const Tensor x = random.target_activation(width);
  ops::Branch branch{random.target_activation(width), random.parameter({width}),
                     random.dropout(test.model.dropout)};
  const WeightAndBias norm{random.parameter({width}), random.parameter({width})};
  if (test.model.norm == NormPlace::kPost) {
    return random.backward(ops::add_norm(plan, x, std::move(branch), norm));
  }
  ops::Shared skip(x);
  const Tensor normalized = ops::layer_norm(plan, skip, norm);
  return random.backward(ops::add_norm(plan, skip.tensor(), std::move(branch), {}).add(normalized));
}

Tensors run_bias_activation(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  Tensor projected = random.target_activation(test.model.d_ff);
  return random.backward(
      ops::bias_activation(kernels, std::move(projected), random.parameter({test.model.d_ff}),
                           test.model.activation, random.dropout(test.model.activation_dropout)));
}

// Forward only: its backward is bias_activation's, and rounding may flip a ReLU that is near zero.
Tensors run_relu_in_gemm(const Kernels& kernels, const OpTestCase& test) {
  const at::NoGradGuard no_gradients;
  TestCaseInputs random(test);
  const int64_t inputs = test.model.d_model;
  ops::Shared x(random.target_activation(inputs));
  const WeightAndBias inner{random.parameter({test.model.d_ff, inputs}, 1 / std::sqrt(inputs)),
                            random.parameter({test.model.d_ff})};
  return {ops::project_and_activate(kernels, x, inner, Activation::kRelu, {})};
}

// Whole sentences, and then two steps of a search. The square keeps a cell that rounding puts on
// the other side of zero from changing the gradients.
Tensors run_ssru(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  const int64_t width = test.model.d_model;
  const StackInput input = random.inputs().decoder_input();
  const Parameter bias = random.parameter({width});
  Tensors results = random.backward(
      ops::ssru(kernels, random.target_activation(2 * width), bias, input.spans, input.positions)
          .square());
  const at::NoGradGuard no_gradients;
  Tensor cells;
  for (int step = 0; step < 2; ++step) {
    results.push_back(
        ops::ssru_step(kernels, random.target_activation(2 * width), bias, cells).add(cells));
  }
  return results;
}

}  // namespace attend::op_runs
