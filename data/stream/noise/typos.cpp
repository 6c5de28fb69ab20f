#include "data/stream/noise/typos.h"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <array>

#include "core/base/utf8.h"

namespace attend {
namespace {

// A key beside the letter on a QWERTY keyboard. Other letters get one from the same `word`.
char32_t slip_from(char32_t letter, std::u32string_view word, Random& random) {
  constexpr std::u32string_view kKeys = U"1234567890qwertyuiopasdfghjkl;zxcvbnm,./";
  constexpr std::array<int64_t, 8> kSteps{-1, 1, -1, 1, -10, -9, 9, 10};
  const size_t key = kKeys.find(u_tolower(letter));
  if (key == std::u32string_view::npos || random.below(5) == 0)
    return word[random.below(word.size())];
  const size_t near = key + kSteps[random.below(kSteps.size())];
  const char32_t slip = kKeys[near < kKeys.size() ? near : key];
  return u_isupper(letter) != 0 ? u_toupper(slip) : slip;
}

char32_t without_accent(char32_t letter) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfd = icu::Normalizer2::getNFDInstance(status);
  icu::UnicodeString parts;
  const bool has_accent = nfd != nullptr && nfd->getDecomposition(letter, parts) != 0 &&
                          u_getCombiningClass(parts.char32At(parts.length() - 1)) != 0;
  return has_accent ? parts.char32At(0) : letter;
}

void drop_inner_vowels(std::u32string& word) {
  const auto is_vowel = [](char32_t letter) {
    return std::u32string_view(U"aeiou").find(letter) != std::u32string_view::npos;
  };
  word.erase(std::remove_if(word.begin() + 1, word.end() - 1, is_vowel), word.end() - 1);
}

}  // namespace

std::string mistyped(std::string_view word, Random& random) {
  std::u32string letters;
  const bool may_have_accents = !is_ascii(word);
  while (!word.empty()) letters += take_character(word);
  const size_t at = random.below(letters.size());
  const uint64_t roll = random.below(100);
  if (may_have_accents && random.below(4) == 0) {
    std::ranges::transform(letters, letters.begin(), without_accent);
  } else if (roll < 22) {
    letters.erase(at, 1);
  } else if (roll < 42) {
    std::swap(letters[at], letters[at + 1 < letters.size() ? at + 1 : at - 1]);
  } else if (roll < 62) {
    letters[at] = slip_from(letters[at], letters, random);
  } else if (roll < 76) {
    const char32_t slip = slip_from(letters[at], letters, random);
    letters.insert(at + random.below(2), 1, slip);
  } else if (roll < 88) {
    letters.insert(at, random.below(5) > 0 ? 1 : 2 + random.below(3), letters[at]);
  } else if (roll < 95) {
    letters.insert(std::max<size_t>(at, 1), 1, U' ');
  } else {
    drop_inner_vowels(letters);
  }
  std::string typed;
  for (const char32_t letter : letters) append_utf8(letter, typed);
  return typed;
}

}  // namespace attend
