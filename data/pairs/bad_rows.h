#pragma once

#include <cstdint>
#include <string>
#include <utility>

namespace attend {

// The rows of a file that cannot be read as pairs.
struct BadRows {
  int64_t count = 0;
  std::string first;  // for a message, such as "line 7 has 3"

  void add(std::string description) {
    if (++count == 1) first = std::move(description);
  }

  // A few cost only themselves. Half or more show that the file has another format.
  bool are_half_of(int64_t rows) const { return count > 0 && 2 * count >= rows; }
};

}  // namespace attend
