#include "model/ops/ssru.h"

#include <ATen/ops/constant_pad_nd.h>

#include "model/ops/fused.h"
#include "model/ops/project.h"

namespace attend::ops {
namespace {

// A token's cell is `kept` times the cell before it, plus `added`.
struct Recurrence {
  Tensor kept;
  Tensor added;
};

Recurrence recurrence_of(const Tensor& projected, const Parameter& forget_bias) {
  const std::vector<Tensor> halves = projected.to(at::kFloat).chunk(2, 1);
  const Tensor forget = halves[1].add(forget_bias.tracked()).sigmoid();
  return {forget, halves[0].mul(forget.neg().add(1))};
}

// A parallel scan: after the round of a `distance`, each row covers twice that many tokens.
Tensor reference_cells(const Tensor& projected, const Parameter& forget_bias,
                       const Tensor& positions, int64_t longest) {
  auto [kept, added] = recurrence_of(projected, forget_bias);
  kept = kept.masked_fill(positions.eq(0).unsqueeze(1), 0);
  for (int64_t distance = 1; distance < std::min(longest, projected.size(0)); distance *= 2) {
    const auto earlier = [&](const Tensor& x) {
      return at::constant_pad_nd(x, {0, 0, distance, -distance});
    };
    added = added.add(kept.mul(earlier(added)));
    kept = kept.mul(earlier(kept));
  }
  return added;
}

// The tensors of one call of the kernel, which its backward needs too.
struct SsruCall {
  Tensor input;
  Parameter forget_bias;
  Tensor offsets;  // undefined if each row is a sentence
  Tensor cells = empty_floats({input.size(0), input.size(1) / 2}, input);

  kernels::Ssru arguments() const {
    return {.shape = {cells.size(0), cells.size(1), dtype_of(input.scalar_type())},
            .sentences = offsets.defined() ? offsets.size(0) - 1 : cells.size(0),
            .offsets = static_cast<const int32_t*>(data_or_null(offsets)),
            .input = input.data_ptr(),
            .forget_bias = forget_bias.value_data(),
            .cells = cells.data_ptr<float>()};
  }

  Tensor forward(const Kernels& kernels, const Tensor& earlier_cells) const {
    Tensor output = at::empty(cells.sizes(), input.options());
    kernels::Ssru op = arguments();
    op.earlier_cells = static_cast<const float*>(data_or_null(earlier_cells));
    op.output = output.data_ptr();
    kernels.ssru->forward(op);
    return output;
  }

  Tensor backward(const Kernels& kernels, const Tensor& output_gradient) const {
    const Tensor dense = output_gradient.contiguous();
    Tensor gradient = empty_as(input);
    kernels::Ssru op = arguments();
    op.output_gradient = dense.data_ptr();
    op.input_gradient = gradient.data_ptr();
    kernels.ssru->backward(op);
    if (forget_bias.is_trained())
      add_bias_gradient(kernels, gradient.slice(1, cells.size(1)), forget_bias);
    return gradient;
  }
};

}  // namespace

Tensor ssru(const Kernels& kernels, const Tensor& projected, const Parameter& forget_bias,
            const SentenceSpans& spans, const Tensor& positions) {
  const timing::Scope scope = timed("SSRU");
  const at::ScalarType type = projected.scalar_type();
  if (!kernels.ssru) {
    // Unlike relu(), this does not read its result in backward, and so that may be overwritten.
    return reference_cells(projected, forget_bias, positions, spans.longest).clamp_min(0).to(type);
  }
  const Tensor input = readable(kernels, projected);
  const SsruCall call{input.detach(), forget_bias, spans.offsets};
  const auto backward = [call, &kernels](const Tensor& gradient) {
    return std::vector{call.backward(kernels, gradient)};
  };
  return differentiable(call.forward(kernels, {}), {input}, backward).to(type);
}

Tensor ssru_step(const Kernels& kernels, const Tensor& projected, const Parameter& forget_bias,
                 Tensor& cells) {
  const timing::Scope scope = timed("SSRU");
  if (!kernels.ssru) {
    const auto [kept, added] = recurrence_of(projected, forget_bias);
    cells = cells.defined() ? added.add(kept.mul(cells)) : added;
    return cells.relu().to(projected.scalar_type());
  }
  const SsruCall call{readable(kernels, projected), forget_bias};
  const Tensor output = call.forward(kernels, cells);
  cells = call.cells;
  return output.to(projected.scalar_type());
}

}  // namespace attend::ops
