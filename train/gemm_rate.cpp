#include "train/gemm_rate.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/mm.h>

#include <algorithm>

#include "core/base/activity.h"
#include "core/base/progress.h"

namespace attend {
namespace {

// The median over rounds of the three GEMMs that one matrix takes part in. There are at least
// two, and the median of two is the faster, so a cold first round does not count.
double measure_rate(int64_t rows, int64_t inputs, int64_t outputs, at::TensorOptions options,
                    double seconds) {
  at::Tensor x = at::full({rows, inputs}, 0.01, options);
  at::Tensor y = at::full({rows, outputs}, 0.01, options);
  at::Tensor weight = at::full({outputs, inputs}, 0.01, options);
  at::Tensor x_gradient = x.clone();
  at::Tensor weight_gradient = weight.clone();
  const int64_t repeats = x.is_cuda() ? 20 : 1;  // to hide the wait for a GPU's result
  std::vector<double> rates;
  for (const Stopwatch all; rates.size() < 2 || all.seconds() < seconds;) {
    const Stopwatch round;
    for (int64_t i = 0; i < repeats; ++i) {
      at::mm_out(y, x, weight.t());
      at::mm_out(x_gradient, y, weight);
      weight_gradient.addmm_(y.t(), x);
    }
    weight_gradient[0][0].item();
    rates.push_back(6.0 * repeats * rows * inputs * outputs / round.seconds());
    activity::tick();
  }
  std::ranges::sort(rates);
  return rates[rates.size() / 2];
}

}  // namespace

GemmRate::GemmRate(const Transformer& transformer, int64_t passes, int64_t micro_batch_tokens,
                   double seconds) {
  const ModelConfig& model = transformer.config();
  const int64_t d = model.d_model;
  const int64_t keys = model.heads * model.key_size();
  const int64_t values = model.heads * model.value_size();
  const int64_t encoder = model.encoder_layers;
  const int64_t decoder = model.decoder_layers;
  shapes_ = {{d, 2 * keys + values, {encoder, decoder}}, {d, keys, {0, decoder}},
             {d, keys + values, {decoder, 0}},           {values, d, {encoder, 2 * decoder}},
             {d, model.d_ff, {encoder, decoder}},        {model.d_ff, d, {encoder, decoder}},
             {d, transformer.vocabulary_size(), {0, 1}}};

  // Larger GEMMs are no faster, and would only take memory. A CPU's rate is that of fp32.
  // The vocabulary is padded as in the model.
  const at::Device device = transformer.device();
  const at::ScalarType type = transformer.parameters().output.weight.compute_type();
  const int64_t rows = std::min<int64_t>(micro_batch_tokens, device.is_cuda() ? 8192 : 1024);
  const at::TensorOptions options = at::dtype(device.is_cuda() ? type : at::kFloat).device(device);
  for (Weights& shape : shapes_) {
    shape.uses = {passes * shape.uses.source, passes * shape.uses.target};
    shape.operations_per_second = measure_rate(
        rows, shape.inputs,
        std::min<int64_t>(&shape == &shapes_.back() ? round_up(shape.outputs, 64) : shape.outputs,
                          device.is_cuda() ? 65536 : 2048),
        options, seconds / shapes_.size());
  }
}

double GemmRate::Weights::operations(TokenCounts tokens) const {
  return 6.0 * inputs * outputs * (uses.source * tokens.source + uses.target * tokens.target);
}

double GemmRate::operations(TokenCounts tokens) const {
  double sum = 0;
  for (const Weights& shape : shapes_) sum += shape.operations(tokens);
  return sum;
}

double GemmRate::seconds(TokenCounts tokens) const {
  double sum = 0;
  for (const Weights& shape : shapes_) {
    sum += shape.operations(tokens) / shape.operations_per_second;
  }
  return sum;
}

}  // namespace attend
