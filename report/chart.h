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
  std::vector<double> restarts;  // the steps at which the run was resumed
};

// Draws curve i in colour_of(i). Returns an empty string if no curve has a point.
std::string line_chart(const std::string& title, const std::vector<Curve>& curves);

struct AttentionMap {
  std::vector<std::string> queries;  // the token that labels each row
  std::vector<std::string> keys;     // the token that labels each column
  std::vector<float> weights;        // [queries, keys]
};

std::string heat_map(const std::string& title, const AttentionMap& map);

}  // namespace attend
