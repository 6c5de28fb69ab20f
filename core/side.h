#pragma once

#include <array>

namespace attend {

enum class Side { kSource, kTarget };

inline constexpr std::array kSides{Side::kSource, Side::kTarget};

constexpr Side other(Side side) {
  return side == Side::kSource ? Side::kTarget : Side::kSource;
}

// As files and messages spell it.
constexpr const char* name_of(Side side) {
  return side == Side::kSource ? "source" : "target";
}

// One T for each side of a translation.
template <class T>
struct BothSides {
  T source{};
  T target{};

  bool operator==(const BothSides&) const = default;
  T& operator[](Side side) { return side == Side::kSource ? source : target; }
  const T& operator[](Side side) const { return side == Side::kSource ? source : target; }
};

}  // namespace attend
