#include "decode/filter/classifier.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_solve.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace attend {
namespace {

// fp64 [examples with that fault, features]
at::Tensor matrix_of(std::span<const LabelledFeatures> examples, std::optional<Fault> fault) {
  const int64_t rows = std::ranges::count(examples, fault, &LabelledFeatures::fault);
  at::Tensor matrix = at::empty({rows, std::ssize(*examples.front().features)}, at::kDouble);
  double* next = matrix.mutable_data_ptr<double>();
  for (const LabelledFeatures& example : examples) {
    if (example.fault == fault) next = std::ranges::copy(*example.features, next).out;
  }
  return matrix;
}

// By Newton's method, with a Gaussian prior. `good` and `bad` are [examples, features], and
// count equally in all. Returns [features + 1], with the bias last.
at::Tensor logistic_regression(const at::Tensor& good, const at::Tensor& bad) {
  const double weight = static_cast<double>(good.size(0)) / bad.size(0);
  // The prior grows with the examples, since planted faults are never quite like real ones.
  const double precision = 1 + 0.001 * static_cast<double>(good.size(0));
  constexpr int kMostSteps = 30;
  const int64_t rows = good.size(0) + bad.size(0);
  const at::Tensor inputs = at::cat({at::cat({good, bad}), at::ones({rows, 1}, at::kDouble)}, 1);
  const at::Tensor labels =
      at::cat({at::zeros({good.size(0)}, at::kDouble), at::ones({bad.size(0)}, at::kDouble)});
  const at::Tensor shares = labels * (weight - 1) + 1;
  const at::Tensor prior = at::eye(inputs.size(1), at::kDouble) * precision;
  const auto loss_at = [&](const at::Tensor& weights) {
    const at::Tensor log_odds = inputs.mv(weights);
    return ((at::softplus(log_odds) - labels * log_odds).dot(shares) +
            precision * weights.dot(weights) / 2)
        .item<double>();
  };
  at::Tensor weights = at::zeros({inputs.size(1)}, at::kDouble);
  for (int step = 0; step < kMostSteps; ++step) {
    const at::Tensor chances = inputs.mv(weights).sigmoid();
    const at::Tensor gradient = inputs.t().mv((chances - labels) * shares) + precision * weights;
    const at::Tensor hessian =
        inputs.t().mm(inputs * (chances * (1 - chances) * shares).unsqueeze(1)) + prior;
    at::Tensor change = at::linalg_solve(hessian, gradient);
    const auto is_small = [&] { return change.abs().max().item<double>() < 1e-4; };
    // A whole step can overshoot, where a feature is far out in a few examples.
    for (const double loss = loss_at(weights); !is_small() && loss_at(weights - change) > loss;)
      change /= 2;
    weights -= change;
    if (is_small()) break;
  }
  return weights;
}

}  // namespace

Classifier::Classifier(std::span<const LabelledFeatures> examples) {
  constexpr double kLeastSpread = 0.01;
  const at::Tensor good = matrix_of(examples, std::nullopt);
  const at::Tensor mean = good.mean(0);
  const at::Tensor spread = (good - mean).square().mean(0).sqrt() + kLeastSpread;
  const at::Tensor standard_good = (good - mean) / spread;
  for (size_t fault = 0; fault < weights_.size(); ++fault) {
    const at::Tensor bad = matrix_of(examples, static_cast<Fault>(fault));
    if (bad.size(0) == 0) continue;
    const at::Tensor standard = logistic_regression(standard_good, (bad - mean) / spread);
    const at::Tensor scales = standard.slice(0, 0, -1) / spread;
    // Rounding to fp32 hides the last bits, which depend on the number of threads.
    const at::Tensor all =
        at::cat({scales, standard.slice(0, -1) - scales.dot(mean)}).to(at::kFloat);
    weights_[fault].assign(all.const_data_ptr<float>(), all.const_data_ptr<float>() + all.numel());
  }
}

ForEachFault Classifier::evidence_in(const Features& features) const {
  ForEachFault evidence{};
  for (size_t fault = 0; fault < evidence.size(); ++fault) {
    const std::vector<float>& weights = weights_[fault];
    evidence[fault] = weights.empty() ? -std::numeric_limits<double>::infinity()
                                      : std::inner_product(features.begin(), features.end(),
                                                           weights.begin(), double{weights.back()});
  }
  return evidence;
}

Assessment assess(const ForEachFault& evidence, const ForEachFault& log_priors) {
  ForEachFault log_odds{};
  std::ranges::transform(evidence, log_priors, log_odds.begin(), std::plus());
  const auto* const likeliest = std::ranges::max_element(log_odds);
  double sum = 0;
  for (const double one : log_odds) sum += std::exp(one - *likeliest);
  return {-*likeliest - std::log(sum), static_cast<Fault>(likeliest - log_odds.data())};
}

}  // namespace attend
