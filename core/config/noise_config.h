#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

namespace attend {

// The noise that makes a model robust, in the order in which it is applied to a pair.
enum class NoiseKind {
  kCopies,
  kClosingMarks,
  kTypos,
  kLowerCase,
  kTitleCase,
  kUpperCase,
  kNumbers,
  kAddresses,
  kPlaceholders,
  kEmoji,
  kTags,
  kHints,
};

struct NoiseDescription {
  NoiseKind kind;
  const char* key;
  double usual_rate;  // the share of the pairs that get it, at train.noise=1
  const char* help;
};

inline constexpr std::array<NoiseDescription, 12> kNoises{{
    {NoiseKind::kCopies, "noise.copies", 0.005,
     "Share of pairs that become the same invented string on both sides"},
    {NoiseKind::kClosingMarks, "noise.closing_marks", 0.03,
     "Share of pairs that lose their closing mark on both sides"},
    {NoiseKind::kTypos, "noise.typos", 0.16, "Share of sources that get typos"},
    {NoiseKind::kLowerCase, "noise.lower_case", 0.03,
     "Share of sources in lower case, some without apostrophes or commas"},
    {NoiseKind::kTitleCase, "noise.title_case", 0.03,
     "Share of sources with a capital at the start of each word"},
    {NoiseKind::kUpperCase, "noise.upper_case", 0.07,
     "Share of sources in capitals, wholly or in some words"},
    {NoiseKind::kNumbers, "noise.numbers", 0.01,
     "Share of pairs that get an invented number on both sides"},
    {NoiseKind::kAddresses, "noise.addresses", 0.025,
     "Share of pairs that get an invented web or mail address on both sides"},
    {NoiseKind::kPlaceholders, "noise.placeholders", 0.01,
     "Share of pairs that get format strings such as {0} or %s on both sides"},
    {NoiseKind::kEmoji, "noise.emoji", 0.003, "Share of pairs that get emoji on both sides"},
    {NoiseKind::kTags, "noise.tags", 0.005,
     "Share of pairs that get XML tags around words that translate each other"},
    {NoiseKind::kHints, "noise.hints", 0.05,
     "Share of sources that get hints at the translation of terms, for translate --glossary"},
}};

struct NoiseConfig {
  double scale = 0;  // the key is train.noise
  // By NoiseKind. A rate that is not given is `scale` times the usual rate.
  std::array<std::optional<double>, kNoises.size()> given_rates;

  std::optional<double> given_rate(NoiseKind kind) const {
    return given_rates[static_cast<size_t>(kind)];
  }
  double rate(NoiseKind kind) const {
    return given_rate(kind).value_or(
        std::min(scale * kNoises[static_cast<size_t>(kind)].usual_rate, 1.0));
  }
  bool is_on() const {
    return std::ranges::any_of(kNoises, [&](const auto& noise) { return rate(noise.kind) > 0; });
  }
};

}  // namespace attend
