#pragma once

#include <string>
#include <vector>

// Pictures, as SVG elements.
namespace attend {

struct Curve {
  struct Point {
    double step;
    double value;
  };
  std::vector<Point> points;     // in the order of the steps; finite
  std::vector<double> restarts;  // steps
};

// The i-th curve has colour_of(i). Empty if no curve has a point.
std::string line_chart(const std::string& title, const std::vector<Curve>& curves);

struct AttentionMap {
  std::vector<std::string> queries;
  std::vector<std::string> keys;
  std::vector<float> weights;  // [queries, keys]
};

std::string heat_map(const std::string& title, const AttentionMap& map);

}  // namespace attend
