#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// Corpus chrF (Popović 2015) with the defaults of sacreBLEU: mixed case, n-grams of 1 to 6
// characters without white space, no word n-grams, beta 2.
namespace attend {

inline constexpr int kChrfOrder = 6;

// The counts of a corpus are the sum of its sentences'.
struct ChrfCounts {
  std::array<int64_t, kChrfOrder> matches{};  // of the 1-grams, 2-grams, ...
  std::array<int64_t, kChrfOrder> hypothesis_totals{};
  std::array<int64_t, kChrfOrder> reference_totals{};

  ChrfCounts& operator+=(const ChrfCounts& other);
};

// One sentence, as plain text, against the first of the references that give it its best score.
ChrfCounts count_chrf(std::string_view hypothesis, std::span<const std::string> references);

// From 0 to 100.
double chrf_score(const ChrfCounts& counts);

}  // namespace attend
