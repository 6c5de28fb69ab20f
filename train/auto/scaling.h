#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>

// The curves that the recipe auto goes by. Each passes through a few measured points and ends at
// base-fast or big-fast, which are themselves estimates. docs/auto.md says what was fitted on what.
namespace attend::scaling {

struct Point {
  double x, y;
};

// A power law from each point to the next, and flat beyond the first and the last.
inline double along(std::initializer_list<Point> points, double x) {
  const auto* const above = std::ranges::upper_bound(points, x, {}, &Point::x);
  if (above == points.begin()) return above->y;
  const Point below = above[-1];
  if (above == points.end()) return below.y;
  return below.y *
         std::pow(above->y / below.y, std::log(x / below.x) / std::log(above->x / below.x));
}

// What `epochs` passes over a text are worth, in passes over new text. The first few repeats are
// nearly as good as new, and all of them together are worth 15 (Muennighoff et al. 2023).
inline double fresh_epochs(double epochs) {
  constexpr double kWorthOfAllRepeats = 15;
  return epochs <= 1 ? epochs
                     : 1 - kWorthOfAllRepeats * std::expm1((1 - epochs) / kWorthOfAllRepeats);
}

// By the target tokens that the run trains on, each counted at its worth as new text.
inline double width(double fresh_tokens) {
  return along({{1e5, 64}, {2.5e6, 128}, {8e6, 160}, {2e7, 256}, {1e9, 512}, {1.8e9, 1024}},
               fresh_tokens);
}

// By the model's width.
inline double encoder_layers(double d_model) {
  return along({{128, 2}, {160, 3}, {256, 3}, {512, 6}}, d_model);
}
inline double decoder_layers(double d_model) {
  return along({{256, 2}, {512, 6}}, d_model);
}
inline double ssru_layers(double d_model) {
  return along({{256, 2}, {384, 4}}, d_model);
}
inline double feed_forward_ratio(double d_model) {
  return along({{128, 2.5}, {224, 2.7}, {512, 4}}, d_model);
}
inline double peak_learning_rate(double d_model) {
  return along({{128, 0.014}, {224, 0.008}, {512, 0.002}, {1024, 0.001}}, d_model);
}
inline double embedding_lr_scale(double d_model) {
  return along({{224, 1}, {512, 1.5}}, d_model);
}

// By the target tokens that the run trains on.
inline double batch_tokens(double tokens) {
  return along({{1e5, 600}, {2.5e6, 2200}, {4e7, 5000}, {1.25e9, 25'000}}, tokens);
}

// The factor on the usual rates of noise. A short run needs its time for plain text.
inline double noise(double tokens) {
  return along({{2.5e6, 0.1}, {1.5e7, 1}}, tokens);
}

// A short run cannot wait for a long momentum.
inline double adam_beta1(double steps) {
  return along({{1000, 0.8}, {5000, 0.9}}, steps);
}

// Only repeated text needs dropout, and a wider model needs more.
inline double dropout(double epochs, double d_model) {
  return std::clamp(0.06 * std::log(epochs) * std::sqrt(d_model / 512), 0.0, 0.3);
}

// Decayed weights remember about 1 / (peak rate × weight decay) steps. Returns that as a share of
// the run.
inline double weight_memory(double epochs) {
  return along({{1, 0.55}, {5, 0.33}, {10, 0.2}, {30, 0.13}}, epochs);
}

// How many different pieces the targets of a step hold.
inline double distinct_targets(double batch_tokens) {
  return 3.5 * std::pow(batch_tokens, 0.73);
}

}  // namespace attend::scaling
