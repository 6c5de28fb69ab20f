#include "data/vocabulary/recase.h"

#include <unicode/uchar.h>

#include <numeric>

#include "core/base/utf8.h"
#include "data/text/word_parts.h"

namespace attend {
namespace {

// Three words or more begin with a capital, and so do all of four letters or more.
bool is_in_title_case(std::string_view sentence) {
  int64_t capitalized = 0;
  bool has_long_small_word = false;
  for_each_word(sentence, [&](std::string_view word) {
    if (has_long_small_word) return;
    const char32_t first = first_character(word);
    capitalized += u_isupper(first);
    has_long_small_word = word.size() >= 4 && u_isalpha(first) != 0 && u_isupper(first) == 0;
  });
  return !has_long_small_word && capitalized >= 3;
}

// Vocabularies list frequent pieces first. So the form with the fewest tokens is the most usual,
// and among those the one with the lowest ids.
std::pair<int64_t, int64_t> rarity_of(std::string_view word, const Vocabulary& vocabulary) {
  const TokenIds ids = vocabulary.encode(word);
  const bool is_unknown = std::ranges::count(ids, vocabulary.unknown_id()) > 0;
  return {is_unknown ? INT64_MAX : std::ssize(ids),
          std::reduce(ids.begin(), ids.end(), int64_t{0})};
}

}  // namespace

bool is_in_capitals(std::string_view text) {
  int64_t capitals = 0;
  const auto is_other_letter = [&](char32_t character) {
    capitals += u_isupper(character);
    return u_isalpha(character) != 0 && u_isupper(character) == 0;
  };
  return !any_character(text, is_other_letter) && capitals >= 2;
}

std::string in_usual_case(std::string_view sentence, const Vocabulary& vocabulary) {
  constexpr int64_t kMostTokensOfCommonWord = 2;  // a word of more may well be a name
  std::string result(sentence);
  const bool is_upper = is_in_capitals(sentence);
  if (vocabulary.is_pre_split() || !(is_upper || is_in_title_case(sentence))) return result;
  bool is_first = true;
  for (const WordPart& part : word_parts(sentence)) {
    const std::string_view word = slice(sentence, part.bytes);
    const std::string lower = lower_case(word);
    if (lower == word || lower.size() != word.size()) continue;
    const std::string title = title_case(lower);
    if (!is_upper && title != word) continue;
    const bool follows_apostrophe = sentence.substr(0, part.bytes.begin).ends_with("'") ||
                                    sentence.substr(0, part.bytes.begin).ends_with("’");
    const auto rarity = [&](std::string_view form) { return rarity_of(form, vocabulary); };
    std::string_view best = rarity(title) < rarity(word) ? std::string_view(title) : word;
    const auto of_lower = rarity(lower);
    if (of_lower < rarity(best) && (is_upper || of_lower.first <= kMostTokensOfCommonWord))
      best = lower;
    if (is_upper && follows_apostrophe && word.size() <= 2) best = lower;  // as in IT'S
    if (std::exchange(is_first, false) && best == lower &&
        rarity(title).first <= of_lower.first + 1)
      best = title;
    if (best.size() == word.size()) result.replace(part.bytes.begin, word.size(), best);
  }
  return result;
}

}  // namespace attend
