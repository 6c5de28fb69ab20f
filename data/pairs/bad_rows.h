#pragma once

#include <cstdint>
#include <string>
#include <utility>

namespace attend {

// The rows of a file that cannot be read as pairs.
struct BadRows {
  int64_t count = 0;
  std::string first;  // describes the first bad row, such as "line 7 has 3"

  void add(std::string description) {
    if (++count == 1) first = std::move(description);
  }

  // Whether half or more of `rows` are bad, which shows that the file has another format. Fewer bad
  // rows are only dropped.
  bool are_half_of(int64_t rows) const { return count > 0 && 2 * count >= rows; }
};

}  // namespace attend
