#pragma once

#include <fmt/ranges.h>

#include <cstdint>
#include <string>
#include <vector>

namespace attend {

// A count of lines, with the first few of them.
struct LineExamples {
  int64_t count = 0;
  std::vector<int64_t> first_lines;

  void add(int64_t line) {
    constexpr int64_t kExamples = 5;
    if (++count <= kExamples) first_lines.push_back(line);
  }

  // "line 7", or "lines 7, 9, ..."
  std::string describe() const {
    return fmt::format("line{} {}{}", count > 1 ? "s" : "", fmt::join(first_lines, ", "),
                       count > std::ssize(first_lines) ? ", ..." : "");
  }
};

}  // namespace attend
