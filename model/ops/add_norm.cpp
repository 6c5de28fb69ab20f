#include "model/ops/add_norm.h"

#include <ATen/ops/layer_norm.h>

#include "model/ops/fused.h"

namespace attend::ops {
namespace {

Tensor reference(const Tensor& x, const Branch& branch, const WeightAndBias& norm) {
  Tensor sum = x.to(at::kFloat);
  if (branch.projected.defined()) {
    const Tensor projected = branch.projected.to(at::kFloat);
    sum = sum.add(
        branch.dropout(branch.bias.defined() ? projected.add(branch.bias.tracked()) : projected));
  }
  if (!norm.weight.defined()) return sum;
  return at::layer_norm(sum, {sum.size(1)}, norm.weight.tracked(), norm.bias.tracked(),
                        kernels::kNormEpsilon);
}

// What the backward kernel needs of a forward call.
struct NormCall {
  bool has_branch = false;
  Parameter bias;
  Dropout dropout;
  WeightAndBias norm;
  Tensor sum;
  Tensor statistics;

  kernels::AddNorm arguments() const {
    return {.shape = shape_of(sum),
            .dropout = dropout.for_kernel(),
            .gain = norm.weight.value_data(),
            .sum = sum.data_ptr(),
            .statistics = statistics.data_ptr<float>()};
  }

  // With a branch, `sum` comes in holding the branch, and the kernel overwrites it with the sum.
  Tensor forward(const Kernels& kernels, const Tensor& residual) {
    Tensor output = norm.weight.defined() ? empty_as(sum) : sum;
    statistics = empty_floats({sum.size(0), 2}, sum);
    kernels::AddNorm op = arguments();
    op.residual = data_or_null(residual);
    op.branch = has_branch ? sum.data_ptr() : nullptr;
    op.bias = bias.value_data();
    op.shift = norm.bias.value_data();
    op.output = output.data_ptr();
    kernels.add_norm->forward(op);
    return output;
  }

  // The gradients of the residual and of the branch.
  std::vector<Tensor> backward(const ComputePlan& plan, const Tensor& gradient,
                               const Tensor& skip_gradient) const {
    const Kernels& kernels = plan.kernels;
    const Tensor dense = gradient.contiguous();
    const Tensor sum_gradient = norm.weight.defined() ? empty_as(dense) : dense;
    const Tensor branch_gradient = has_branch ? empty_as(dense) : Tensor();
    const SumScratch scratch = sum_scratch(kernels, 3 * dense.size(1), dense);
    kernels::AddNorm op = arguments();
    op.output_gradient = dense.data_ptr();
    op.skip_gradient = data_or_null(skip_gradient);
    op.sum_gradient = sum_gradient.data_ptr();
    op.branch_gradient = data_or_null(branch_gradient);
    op.gain_gradient = norm.weight.gradient_data();
    op.shift_gradient = norm.bias.gradient_data();
    op.bias_gradient = bias.gradient_data();
    op.scratch = scratch.for_kernel;
    op.runs_beside_nccl = plan.runs_beside_nccl;
    kernels.add_norm->backward(op);
    return {sum_gradient, branch_gradient};
  }
};

}  // namespace

Tensor add_norm(const ComputePlan& plan, const Tensor& x, Branch&& branch,
                const WeightAndBias& norm) {
  const Kernels& kernels = plan.kernels;
  const timing::Scope scope = timed("add and norm");
  if (!fuses_add_norm(kernels, x.size(1))) return reference(x, branch, norm).to(x.scalar_type());
  const Tensor residual = readable(kernels, x);
  const Tensor projected = readable(kernels, branch.projected);
  NormCall call{/*has_branch=*/true, branch.bias, branch.dropout, norm, projected};
  const Tensor output = call.forward(kernels, residual);
  const auto backward = [call, &plan](const Tensor& gradient) {
    return call.backward(plan, gradient, {});
  };
  return differentiable(output, {residual, projected}, backward).to(x.scalar_type());
}

Tensor layer_norm(const ComputePlan& plan, Shared& x, const WeightAndBias& norm) {
  const Kernels& kernels = plan.kernels;
  const timing::Scope scope = timed("add and norm");
  const at::ScalarType type = x.tensor().scalar_type();
  if (!fuses_add_norm(kernels, x.tensor().size(1))) return reference(x.tensor(), {}, norm).to(type);
  NormCall call{.norm = norm, .sum = readable(kernels, x.tensor().detach())};
  const Tensor output = call.forward(kernels, {});
  const auto backward = [call, type, &plan](const Tensor& gradient, Tensor&& later) {
    return call.backward(plan, gradient, readable(plan.kernels, later)).front().to(type);
  };
  return x.read_into(output, backward).to(type);
}

}  // namespace attend::ops
