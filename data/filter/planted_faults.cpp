#include "data/filter/planted_faults.h"

#include <cmath>

#include "core/base/utf8.h"
#include "data/noise/character_classes.h"

namespace attend {
namespace {

// Splits a sentence near that `share` of its length: at a space, or between the characters of a
// script without spaces. Nothing if there is no such place near.
std::optional<std::pair<std::string_view, std::string_view>> split_near(std::string_view sentence,
                                                                        double share) {
  constexpr double kMostShift = 0.15;
  const auto size = static_cast<double>(sentence.size());
  std::optional<size_t> best;
  double least_shift = kMostShift;
  for (std::string_view rest = sentence; !rest.empty();) {
    const size_t at = sentence.size() - rest.size();
    const char32_t character = take_character(rest);
    const double shift = std::abs(static_cast<double>(at) / size - share);
    if (shift >= least_shift) continue;
    if (character == U' ' || (character > 0x7F && character_class(character).kind ==
                                                      CharacterClass::Kind::kUnspacedLetter)) {
      best = at;
      least_shift = shift;
    }
  }
  if (!best) return {};
  return std::pair(sentence.substr(0, *best), sentence.substr(*best));
}

std::string closing_mark_of(std::string_view sentence) {
  std::string mark;
  if (const char32_t last = last_character(sentence); character_class(last).ends_sentence)
    append_utf8(last, mark);
  return mark;
}

// Mostly the end is lost. Half of the time the closing mark stays, so that it alone tells nothing.
std::optional<std::string> cut_short(std::string_view sentence, Random& random) {
  const double kept = std::lerp(0.25, 0.65, random.uniform());
  const bool loses_start = random.below(4) == 0;
  const auto parts = split_near(sentence, loses_start ? 1 - kept : kept);
  if (!parts) return {};
  if (loses_start) return std::string(trimmed(parts->second));
  return std::string(parts->first) + (random.below(2) == 0 ? closing_mark_of(sentence) : "");
}

// About half of one sentence, and the other half of another.
std::optional<std::string> spliced(std::string_view one, std::string_view another, Random& random) {
  const double share = std::lerp(0.3, 0.7, random.uniform());
  if (random.below(2) == 0) std::swap(one, another);
  const auto first = split_near(one, share);
  const auto second = split_near(another, share);
  if (!first || !second) return {};
  return std::string(first->first).append(second->second);
}

}  // namespace

std::optional<TextPair> with_fault(Fault fault, const SentencePair& pair,
                                   const SentencePair& stranger, Random& random) {
  const Side side = fault == Fault::kSourceCutShort ? Side::kSource : Side::kTarget;
  std::optional<std::string> spoiled;
  if (fault == Fault::kSourceCutShort || fault == Fault::kTargetCutShort) {
    spoiled = cut_short(trimmed(pair[side]), random);
  } else if (fault == Fault::kHalfTranslated) {
    spoiled = spliced(pair.source, pair.target, random);
  } else if (stranger.source != pair.source) {
    spoiled = fault == Fault::kMisaligned ? std::string(stranger.target)
                                          : spliced(pair.target, stranger.target, random);
  }
  if (!spoiled || *spoiled == pair[side]) return {};
  TextPair result{std::string(pair.source), std::string(pair.target)};
  result[side] = std::move(*spoiled);
  return result;
}

}  // namespace attend
