#include "data/noise/noise_rules.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

#include "core/base/utf8.h"
#include "data/noise/mojibake.h"

namespace attend {
namespace {

bool is_mostly_letters(const ScannedSentence& sentence) {
  return sentence.letters >= sentence.digits + sentence.symbols;
}

bool has_prose(const ScannedSentence& sentence) {
  return std::ranges::any_of(sentence.words, &Word::is_prose);
}

// The different sentences of one side that are no copies.
SideLanguage language_of(std::span<const ScannedPair> pairs, Side side) {
  std::vector<SampledSentence> sentences;
  boost::unordered_flat_set<uint64_t> seen;
  for (const ScannedPair& pair : pairs) {
    if (pair.source.hash != pair.target.hash && seen.insert(pair[side].hash).second)
      sentences.push_back({&pair[side], &pair[other(side)]});
  }
  return SideLanguage(sentences);
}

bool is_mojibake_throughout(std::span<const SentencePair> sample, Side side) {
  constexpr int64_t kFewestLines = 20;
  int64_t beyond_ascii = 0;
  int64_t garbled = 0;
  for (const SentencePair& pair : sample) {
    beyond_ascii += is_ascii(pair[side]) ? 0 : 1;
    garbled += has_mojibake(pair[side]) ? 1 : 0;
  }
  return 10 * garbled > 9 * beyond_ascii &&
         garbled > std::max(kFewestLines, std::ssize(sample) / 10);
}

}  // namespace

void ScannedPair::scan(const SentencePair& pair) {
  text = pair;
  for (const Side side : kSides) (*this)[side].scan(pair[side]);
}

NoiseRules::NoiseRules(std::span<const SentencePair> sample) {
  // Two languages share names and numbers, and two close ones up to a third of their words.
  constexpr double kLeastOverlapOfOneLanguage = 0.45;
  std::vector<ScannedPair> pairs(sample.size());
  for (size_t i = 0; i < pairs.size(); ++i) pairs[i].scan(sample[i]);
  for (const Side side : kSides) {
    languages_[side] = language_of(pairs, side);
    const auto is_text = [&](const ScannedPair& pair) { return is_mostly_letters(pair[side]); };
    is_of_letters_[side] = 2 * std::ranges::count_if(pairs, is_text) > std::ssize(pairs);
    is_all_mojibake_[side] = is_mojibake_throughout(sample, side);
  }
  is_monolingual_ = languages_.source.overlap_with(languages_.target) >= kLeastOverlapOfOneLanguage;
}

std::optional<Noise> NoiseRules::noise_in(const ScannedPair& pair) const {
  if (has_mojibake(pair.text.source) || has_mojibake(pair.text.target)) return Noise::kMojibake;
  if (has_few_letters(pair, Side::kSource) || has_few_letters(pair, Side::kTarget))
    return Noise::kFewLetters;
  if (pair.source.hash == pair.target.hash) {
    return is_untranslated(pair.source) ? std::optional(Noise::kUntranslated) : std::nullopt;
  }
  for (const Side side : kSides) {
    if (languages_[side].is_foreign(pair[side], pair[other(side)], languages_[other(side)]))
      return Noise::kWrongLanguage;
  }
  return {};
}

// A date, a price or a telephone number is mostly not letters either, but is short. A sentence
// may list many numbers, if its translation does too. "No... no... no!" and "<b>{0}</b> of {1}"
// have few letters, but those were translated.
bool NoiseRules::has_few_letters(const ScannedPair& pair, Side side) const {
  constexpr int32_t kMostCharactersOfNumber = 22;
  constexpr int32_t kMostSymbolsOfLabel = 7;
  constexpr int32_t kMostCharactersAroundPhrase = 40;
  constexpr int32_t kLettersOfSentence = 30;
  const ScannedSentence& text = pair[side];
  const ScannedSentence& translation = pair[other(side)];
  if (!is_of_letters_[side] || is_mostly_letters(text)) return false;
  const bool lists_numbers = text.letters >= kLettersOfSentence && 2 * text.digits > text.symbols &&
                             text.digits == translation.digits;
  const int32_t others = text.digits + text.symbols;
  const bool is_translated_phrase =
      others <= kMostCharactersAroundPhrase && text.hash != translation.hash && has_prose(text) &&
      has_prose(translation) && translation.letters < kLettersOfSentence;
  if (lists_numbers || is_translated_phrase) return false;
  return (others > kMostCharactersOfNumber && others > 2 * text.letters) ||
         (text.symbols > kMostSymbolsOfLabel && text.symbols > text.letters + text.digits) ||
         (text.words.empty() && !translation.words.empty()) ||
         (text.letters == 0 && translation.letters >= kLettersOfSentence + 10 * text.digits);
}

// A copy is wrong if it reads as a sentence, with words that the corpus translates elsewhere. So
// "Thank you." is wrong, and "OK", "Windows Server 2019" and "The Lord of the Rings" are not.
bool NoiseRules::is_untranslated(const ScannedSentence& copy) const {
  if (is_monolingual_) return false;
  int32_t translated = 0;
  int32_t in_lower_case = 0;  // of those
  for (const Word& word : copy.words) {
    if (!languages_.source.translates(word) && !languages_.target.translates(word)) continue;
    ++translated;
    in_lower_case += word.kind == Word::Kind::kPlain ? 1 : 0;
  }
  if (copy.has_closing_mark) return in_lower_case >= 1 || translated >= 3;
  return in_lower_case >= 3 || translated >= 6 ||
         (translated >= 3 && 2 * in_lower_case > translated);
}

}  // namespace attend
