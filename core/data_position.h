#pragma once

#include <cstdint>

namespace attend {

// Where the next step begins. With the seed, this is all the state that reading the data has.
struct DataPosition {
  int64_t epoch = 0;  // the number of complete epochs
  int64_t pair = 0;   // the number of pairs of the present epoch that have been seen

  bool operator==(const DataPosition&) const = default;
};

}  // namespace attend
