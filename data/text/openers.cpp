#include "data/text/openers.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/base/utf8.h"

namespace attend {
namespace {

bool is_lower_case_word(std::string_view word) {
  return u_islower(first_character(word)) != 0 && u_islower(last_character(word)) != 0;
}

}  // namespace

WordSet openers_in(std::span<const std::string> sentences) {
  constexpr int64_t kFewestOpenings = 20;
  constexpr int64_t kOpeningsForEachOtherUse = 200;
  struct Uses {
    int64_t first = 0;
    int64_t after_word = 0;
  };
  std::unordered_map<std::string_view, Uses> uses;
  int64_t unmarked = 0;
  for (const std::string& sentence : sentences) {
    std::string_view previous;
    for_each_word(sentence, [&](std::string_view word) {
      if (previous.empty()) ++uses[word].first;
      if (is_lower_case_word(std::exchange(previous, word))) ++uses[word].after_word;
    });
    unmarked += u_isalpha(last_character(previous)) != 0 ? 1 : 0;
  }
  WordSet openers;
  if (50 * unmarked < std::ssize(sentences)) return openers;
  for (const auto& [word, count] : uses) {
    const bool opens =
        count.first >= std::max(kFewestOpenings, kOpeningsForEachOtherUse * count.after_word);
    if (opens && u_isupper(first_character(word)) != 0 && uses.contains(lower_case(word)))
      openers.emplace(word);
  }
  return openers;
}

std::vector<int64_t> unmarked_openings(std::string_view line, const WordSet& openers) {
  std::vector<int64_t> openings;
  std::string_view before, word;
  for_each_word(line, [&](std::string_view after) {
    if (openers.contains(word) && is_lower_case_word(before) &&
        u_islower(first_character(after)) != 0) {
      openings.push_back(word.data() - line.data());
    }
    before = std::exchange(word, after);
  });
  return openings;
}

}  // namespace attend
