#include "score/bleu.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>
#include <vector>

#include "core/base/utf8.h"
#include "score/ngrams.h"
#include "score/tokenizers.h"
#include "score/unicode.h"

namespace attend {
namespace {

// One pass whose matches do not overlap, so "a-b-c" keeps its second hyphen.
std::u32string split_hyphens(std::u32string_view text) {
  std::u32string split;
  for (size_t i = 0; i < text.size(); ++i) {
    split += text[i];
    if (i + 2 >= text.size() || text[i] == U' ' || text[i + 1] != U'-' || text[i + 2] == U' ') {
      continue;
    }
    split.append(U" ##AT##-##AT## ").push_back(text[i += 2]);
  }
  return split;
}

std::u32string bleu_tokens(std::string_view line, BleuOptions options) {
  std::u32string text = to_code_points(options.lowercase ? lower_case(line) : line);
  switch (options.tokens) {
    case BleuTokens::k13a:
      return tokenize_13a(std::move(text));
    case BleuTokens::kZh:
      return tokenize_zh(text);
    case BleuTokens::kChar:
      return tokenize_char(text);
    case BleuTokens::kIntl:
      return tokenize_intl(text);
    case BleuTokens::kHyphenSplit:
      return split_hyphens(tokenize_13a(std::move(text)));
    case BleuTokens::kNone:
      break;
  }
  return squeeze_spaces(text + U' ');
}

// In `tokens` a space follows each token.
int64_t count_tokens(std::u32string_view tokens) {
  return std::ranges::count(tokens, U' ');
}

Ngrams word_ngrams(std::u32string_view tokens, size_t order) {
  std::vector<size_t> starts = {0};
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] == U' ') starts.push_back(i + 1);
  }
  Ngrams ngrams;
  for (size_t i = 0; i + order < starts.size(); ++i) {
    ngrams.push_back(tokens.substr(starts[i], starts[i + order] - starts[i]));
  }
  std::ranges::sort(ngrams);
  return ngrams;
}

// The length of the reference that is closest to `wanted`; of two equally close, the shorter.
int64_t closest_length(const std::vector<std::u32string>& references, int64_t wanted) {
  if (references.empty()) return 0;
  return count_tokens(*std::ranges::min_element(references, {}, [&](std::u32string_view tokens) {
    const int64_t length = count_tokens(tokens);
    return std::pair(std::abs(length - wanted), length);
  }));
}

}  // namespace

const std::map<std::string, BleuTokens>& bleu_tokenizers() {
  static const std::map<std::string, BleuTokens> by_name{
      {"13a", BleuTokens::k13a},   {"zh", BleuTokens::kZh},
      {"char", BleuTokens::kChar}, {"intl", BleuTokens::kIntl},
      {"none", BleuTokens::kNone}, {"hyphen-split", BleuTokens::kHyphenSplit}};
  return by_name;
}

const std::string& name_of(BleuTokens tokens) {
  const auto value_of = [](const auto& entry) { return entry.second; };
  return std::ranges::find(bleu_tokenizers(), tokens, value_of)->first;
}

BleuCounts& BleuCounts::operator+=(const BleuCounts& other) {
  for (int n = 0; n < kBleuOrder; ++n) {
    matches[n] += other.matches[n];
    totals[n] += other.totals[n];
  }
  hypothesis_length += other.hypothesis_length;
  reference_length += other.reference_length;
  return *this;
}

BleuCounts count_bleu(std::string_view hypothesis, std::span<const std::string> references,
                      BleuOptions options) {
  const std::u32string hypothesis_tokens = bleu_tokens(hypothesis, options);
  std::vector<std::u32string> reference_tokens(references.size());
  std::ranges::transform(references, reference_tokens.begin(),
                         [&](std::string_view line) { return bleu_tokens(line, options); });

  BleuCounts counts;
  counts.hypothesis_length = count_tokens(hypothesis_tokens);
  counts.reference_length = closest_length(reference_tokens, counts.hypothesis_length);
  for (int n = 0; n < kBleuOrder; ++n) {
    Ngrams allowed;
    for (const auto& tokens : reference_tokens) {
      allowed = union_of(allowed, word_ngrams(tokens, n + 1));
    }
    const Ngrams found = word_ngrams(hypothesis_tokens, n + 1);
    counts.matches[n] = std::ssize(intersection_of(found, allowed));
    counts.totals[n] = std::ssize(found);
  }
  return counts;
}

double bleu_score(const BleuCounts& counts) {
  double product = 1;
  for (const double precision : ngram_precisions(counts)) product *= precision / 100;
  return 100 * brevity_penalty(counts) * std::pow(product, 1.0 / kBleuOrder);
}

std::array<double, kBleuOrder> ngram_precisions(const BleuCounts& counts) {
  std::array<double, kBleuOrder> precisions{};
  if (counts.matches[0] == 0) return precisions;
  double credit = 1;  // orders without a match get 1/2 of one, then 1/4, then 1/8
  for (int n = 0; n < kBleuOrder && counts.totals[n] > 0; ++n) {
    if (counts.matches[n] == 0) credit /= 2;
    precisions[n] = 100 * std::max<double>(counts.matches[n], credit) / counts.totals[n];
  }
  return precisions;
}

double brevity_penalty(const BleuCounts& counts) {
  if (counts.hypothesis_length >= counts.reference_length) return 1;
  if (counts.hypothesis_length == 0) return 0;
  return std::exp(1 - static_cast<double>(counts.reference_length) / counts.hypothesis_length);
}

}  // namespace attend
