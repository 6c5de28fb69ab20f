#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/side.h"
#include "data/noise/side_language.h"

// The pairs that are plainly bad, which `prepare` and `filter` drop.
namespace attend {

enum class Noise : uint8_t { kMojibake, kFewLetters, kUntranslated, kWrongLanguage };

using SentencePair = BothSides<std::string_view>;

// A pair, and the words of its sides. To save allocations, one object can scan many pairs in turn.
struct ScannedPair : BothSides<ScannedSentence> {
  void scan(const SentencePair& pair);

  SentencePair text;
};

// Judges pairs against a sample of the corpus that they are from. Safe to use from several threads.
class NoiseRules {
 public:
  explicit NoiseRules(std::span<const SentencePair> sample);

  std::optional<Noise> noise_in(const ScannedPair& pair) const;

  const SideLanguage& language(Side side) const { return languages_[side]; }
  // Whether both sides are in one language, as in correction and simplification.
  bool is_monolingual() const { return is_monolingual_; }
  // Whether this side is mojibake wherever it is not ASCII, so that it can be mended as a whole.
  bool is_all_mojibake(Side side) const { return is_all_mojibake_[side]; }

 private:
  bool has_few_letters(const ScannedPair& pair, Side side) const;
  bool is_untranslated(const ScannedSentence& copy) const;

  BothSides<SideLanguage> languages_;
  BothSides<bool> is_of_letters_;  // false for a side of numbers, formulas or code
  BothSides<bool> is_all_mojibake_;
  bool is_monolingual_ = false;
};

}  // namespace attend
