#include "score/chrf.h"

#include <algorithm>

#include "score/ngrams.h"
#include "score/unicode.h"

namespace attend {
namespace {

constexpr double kBetaSquared = 4;

std::u32string without_spaces(std::string_view line) {
  std::u32string characters = to_code_points(line);
  std::erase_if(characters, is_space);
  return characters;
}

Ngrams character_ngrams(std::u32string_view characters, size_t order) {
  Ngrams ngrams;
  for (size_t i = 0; i + order <= characters.size(); ++i) {
    ngrams.push_back(characters.substr(i, order));
  }
  std::ranges::sort(ngrams);
  return ngrams;
}

ChrfCounts count_against(std::u32string_view hypothesis, std::u32string_view reference) {
  ChrfCounts counts;
  for (int n = 0; n < kChrfOrder; ++n) {
    const Ngrams wanted = character_ngrams(reference, n + 1);
    if (wanted.empty()) break;  // the hypothesis is not charged for n-grams that cannot match
    const Ngrams found = character_ngrams(hypothesis, n + 1);
    counts.matches[n] = std::ssize(intersection_of(found, wanted));
    counts.hypothesis_totals[n] = std::ssize(found);
    counts.reference_totals[n] = std::ssize(wanted);
  }
  return counts;
}

}  // namespace

ChrfCounts& ChrfCounts::operator+=(const ChrfCounts& other) {
  for (int n = 0; n < kChrfOrder; ++n) {
    matches[n] += other.matches[n];
    hypothesis_totals[n] += other.hypothesis_totals[n];
    reference_totals[n] += other.reference_totals[n];
  }
  return *this;
}

ChrfCounts count_chrf(std::string_view hypothesis, std::span<const std::string> references) {
  const std::u32string characters = without_spaces(hypothesis);
  ChrfCounts best;
  double best_score = -1;
  for (const std::string& reference : references) {
    const ChrfCounts counts = count_against(characters, without_spaces(reference));
    if (const double score = chrf_score(counts); score > best_score) {
      best = counts;
      best_score = score;
    }
  }
  return best;
}

double chrf_score(const ChrfCounts& counts) {
  // Both are means over the orders of which each side has n-grams.
  double precision = 0;
  double recall = 0;
  int orders = 0;
  for (int n = 0; n < kChrfOrder; ++n) {
    if (counts.hypothesis_totals[n] == 0 || counts.reference_totals[n] == 0) continue;
    precision += static_cast<double>(counts.matches[n]) / counts.hypothesis_totals[n];
    recall += static_cast<double>(counts.matches[n]) / counts.reference_totals[n];
    ++orders;
  }
  if (precision == 0) return 0;
  precision /= orders;
  recall /= orders;
  return 100 * ((1 + kBetaSquared) * precision * recall / (kBetaSquared * precision + recall));
}

}  // namespace attend
