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

// The word as it is, in title case or in lower case. A sentence's first word keeps its capital,
// unless that splits it into many more tokens.
std::string usual_form(std::string_view word, bool is_first, const Vocabulary& vocabulary) {
  constexpr int64_t kMostTokensOfCommonWord = 2;  // a capitalized word of more may well be a name
  const std::string lower = lower_case(word);
  const std::string title = title_case(lower);
  const auto of_word = rarity_of(word, vocabulary);
  const auto of_title = rarity_of(title, vocabulary);
  const auto of_lower = rarity_of(lower, vocabulary);
  const bool may_lower = (title != word || of_lower.first <= kMostTokensOfCommonWord) &&
                         of_lower < std::min(of_word, of_title);
  if (may_lower) return is_first && of_title.first - 1 <= of_lower.first ? title : lower;
  return of_title < of_word ? title : std::string(word);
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
  std::string result(sentence);
  const bool is_upper = is_in_capitals(sentence);
  if (vocabulary.is_pre_split() || !(is_upper || is_in_title_case(sentence))) return result;
  int64_t words = 0;
  int64_t changed = 0;
  for (const WordPart& part : word_parts(sentence)) {
    const std::string_view word = slice(sentence, part.bytes);
    const std::string lower = lower_case(word);
    if (lower == word || (!is_upper && title_case(lower) != word)) continue;
    const char32_t before = last_character(sentence.substr(0, part.bytes.begin));
    const bool is_ending = is_upper && word.size() <= 2 && (before == '\'' || before == U'’');
    const std::string form = is_ending ? lower : usual_form(word, words == 0, vocabulary);
    ++words;
    if (form == word || form.size() != word.size()) continue;
    result.replace(part.bytes.begin, word.size(), form);
    ++changed;
  }
  // Names and German nouns only look like title case.
  return is_upper || (changed >= 2 && 2 * changed >= words - 1) ? result : std::string(sentence);
}

}  // namespace attend
