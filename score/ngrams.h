#pragma once

#include <algorithm>
#include <iterator>
#include <string_view>
#include <vector>

namespace attend {

// The n-grams of one order, as views into a sentence: sorted, with their repeats. On such bags the
// standard set operations take the smaller or the larger count, which is what clipping needs.
using Ngrams = std::vector<std::u32string_view>;

// Has each n-gram min(count in a, count in b) times.
inline Ngrams intersection_of(const Ngrams& a, const Ngrams& b) {
  Ngrams result;
  std::ranges::set_intersection(a, b, std::back_inserter(result));
  return result;
}

// Has each n-gram max(count in a, count in b) times.
inline Ngrams union_of(const Ngrams& a, const Ngrams& b) {
  Ngrams result;
  std::ranges::set_union(a, b, std::back_inserter(result));
  return result;
}

}  // namespace attend
