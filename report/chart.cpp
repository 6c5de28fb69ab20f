#include "report/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/html.h"

namespace attend {
namespace {

// Maps values to pixels, and widens its range to round numbers.
class Axis {
 public:
  Axis(double low, double high, double first_pixel, double last_pixel)
      : first_pixel_(first_pixel), last_pixel_(last_pixel) {
    const double range = std::max({high - low, 1e-3 * std::abs(high), 1e-12});
    const double unit = std::pow(10, std::floor(std::log10(range / 5)));
    spacing_ = unit * (range <= 10 * unit ? 2 : range <= 25 * unit ? 5 : 10);
    low_ = std::floor(low / spacing_) * spacing_;
    intervals_ = std::max(1, static_cast<int>(std::ceil((high - low_) / spacing_)));
  }

  double pixel(double value) const {
    return std::lerp(first_pixel_, last_pixel_, (value - low_) / (intervals_ * spacing_));
  }

  std::vector<double> ticks() const {
    std::vector<double> values(intervals_ + 1);
    for (int i = 0; i <= intervals_; ++i) values[i] = low_ + i * spacing_;
    return values;
  }

 private:
  double first_pixel_, last_pixel_;
  double low_, spacing_;
  int intervals_;
};

std::string label(double x, double y, const char* anchor, std::string_view text,
                  const char* more = "") {
  return fmt::format(
      R"svg(<text transform="translate({:.0f} {:.0f}){}" text-anchor="{}">{}</text>)svg", x, y,
      more, anchor, escaped(text));
}

std::string figure(const std::string& title, double width, double height,
                   const std::string& drawing) {
  return fmt::format(
      R"(<figure><figcaption>{}</figcaption><svg role="img" width="{}" height="{}">{}</svg></figure>)"
      "\n",
      escaped(title), width, height, drawing);
}

// Means of neighbours, where there are more points than a chart can show.
std::string polyline_points(const Curve& curve, const Axis& x, const Axis& y) {
  const size_t stride = curve.points.size() / 800 + 1;
  std::string points;
  for (size_t first = 0; first < curve.points.size(); first += stride) {
    const size_t count = std::min(stride, curve.points.size() - first);
    Curve::Point mean{};
    for (size_t i = first; i < first + count; ++i) {
      mean = {mean.step + curve.points[i].step / count, mean.value + curve.points[i].value / count};
    }
    points += fmt::format("{:.1f},{:.1f} ", x.pixel(mean.step), y.pixel(mean.value));
  }
  return points;
}

}  // namespace

std::string line_chart(const std::string& title, const std::vector<Curve>& curves) {
  constexpr double kWidth = 370, kHeight = 220, kLeft = 55, kRight = 345, kTop = 10, kBottom = 190;
  double last_step = 0, low = INFINITY, high = -INFINITY;
  for (const Curve& curve : curves) {
    for (const auto [step, value] : curve.points) {
      last_step = std::max(last_step, step);
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  if (low > high) return {};
  const Axis x(0, last_step, kLeft, kRight);
  const Axis y(low, high, kBottom, kTop);

  std::string svg;
  for (const double value : y.ticks()) {
    svg += fmt::format(R"(<path d="M{} {:.1f}H{}" stroke="#ddd"/>)", kLeft, y.pixel(value), kRight);
    svg += label(kLeft - 6, y.pixel(value) + 4, "end", fmt::format("{:.7g}", value));
  }
  for (const double step : x.ticks()) {
    svg += label(x.pixel(step), kBottom + 16, "middle", fmt::format("{:.7g}", step));
  }
  svg += label((kLeft + kRight) / 2, kHeight - 2, "middle", "step");
  for (size_t i = 0; i < curves.size(); ++i) {
    const Curve& curve = curves[i];
    if (curve.points.empty()) continue;
    svg += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="1.5"/>)",
                       polyline_points(curve, x, y), colour_of(i));
    svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5" fill="{}"/>)",
                       x.pixel(curve.points.back().step), y.pixel(curve.points.back().value),
                       colour_of(i));
    for (const double step : curve.restarts) {
      svg += fmt::format(R"(<path class="restart" d="M{:.1f} {}V{}" stroke="{}"/>)", x.pixel(step),
                         kTop, kBottom, colour_of(i));
    }
  }
  return figure(title, kWidth, kHeight, svg);
}

std::string heat_map(const std::string& title, const AttentionMap& map) {
  constexpr int kCell = 11, kMargin = 80;
  constexpr float kFaintest = 0.02F;
  const auto at = [](size_t index) { return kMargin + kCell * static_cast<int>(index); };
  std::string svg =
      fmt::format(R"(<rect x="{0}" y="{0}" width="{1}" height="{2}" fill="#f4f4f4"/>)", kMargin,
                  kCell * map.keys.size(), kCell * map.queries.size());
  for (size_t key = 0; key < map.keys.size(); ++key) {
    svg += label(at(key) + 9, kMargin - 4, "start", map.keys[key], "rotate(-90)");
  }
  for (size_t query = 0; query < map.queries.size(); ++query) {
    svg += label(kMargin - 4, at(query) + 9, "end", map.queries[query]);
    for (size_t key = 0; key < map.keys.size(); ++key) {
      const float weight = map.weights[query * map.keys.size() + key];
      if (!(weight >= kFaintest)) continue;
      svg += fmt::format(R"(<path d="M{0} {1}h{2}v{2}h-{2}" opacity="{3:.2f}"/>)", at(key),
                         at(query), kCell, weight);
    }
  }
  return figure(title, at(map.keys.size()), at(map.queries.size()), svg);
}

}  // namespace attend
