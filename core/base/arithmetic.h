#pragma once

#include <algorithm>
#include <cstdint>

namespace attend {

constexpr int64_t ceil_div(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr int64_t round_up(int64_t value, int64_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

// The half-open interval [begin, end).
struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  constexpr int64_t size() const { return end - begin; }
  constexpr bool empty() const { return end <= begin; }
  // The same elements, counted from `origin`.
  constexpr Range relative_to(int64_t origin) const { return {begin - origin, end - origin}; }
  constexpr bool operator==(const Range&) const = default;
};

// The part of `range` that lies in `bounds`. If there is no such part, an empty range at the nearer
// end of `bounds`.
constexpr Range overlap(Range range, Range bounds) {
  return {std::clamp(range.begin, bounds.begin, bounds.end),
          std::clamp(range.end, bounds.begin, bounds.end)};
}

// The `index`-th of `parts` consecutive, nearly equal parts of [0, total).
constexpr Range share_of(int64_t total, int64_t index, int64_t parts) {
  return {total * index / parts, total * (index + 1) / parts};
}

}  // namespace attend
