#include "score/tokenizers.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <array>
#include <utility>

#include "score/unicode.h"

namespace attend {
namespace {

using Text = std::u32string;
using TextView = std::u32string_view;

// Applied in this order, so "&amp;lt;" ends as "<" but "&amp;quot;" as "&quot;".
constexpr std::array<std::pair<TextView, TextView>, 6> kReplacements = {{
    {U"<skipped>", U""},
    {U"-\n", U""},
    {U"&quot;", U"\""},
    {U"&amp;", U"&"},
    {U"&lt;", U"<"},
    {U"&gt;", U">"},
}};

// All of ASCII's punctuation but the apostrophe, comma, hyphen and period.
constexpr TextView kSymbols = U"!\"#$%&()*+/:;<=>?@[\\]^_`{|}~";

bool is_digit(char32_t character) {
  return character >= U'0' && character <= U'9';
}

bool is_period_or_comma(char32_t character) {
  return character == U'.' || character == U',';
}

Text replace_all(TextView text, TextView from, TextView to) {
  Text result;
  for (size_t at = text.find(from); at != TextView::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

// sacreBLEU's list. It means U+20000 to U+2A6D6 by the first range, but writes those with four
// digits. So it splits off dashes, quotes and arrows, and not the rare ideographs.
bool is_chinese_to_sacrebleu(char32_t character) {
  constexpr std::array<std::pair<char32_t, char32_t>, 13> kRanges{{{0x2001, 0x2A6D},
                                                                   {0x2E80, 0x2FDF},
                                                                   {0x2FF0, 0x303F},
                                                                   {0x3100, 0x312F},
                                                                   {0x31A0, 0x31EF},
                                                                   {0x3200, 0x4DB5},
                                                                   {0x4E00, 0x9FBB},
                                                                   {0xF900, 0xFA2D},
                                                                   {0xFA30, 0xFA6A},
                                                                   {0xFA70, 0xFAD9},
                                                                   {0xFE10, 0xFE1F},
                                                                   {0xFE30, 0xFE4F},
                                                                   {0xFF00, 0xFFEF}}};
  return std::ranges::any_of(kRanges, [&](const auto& range) {
    return character >= range.first && character <= range.second;
  });
}

// The first letter of its general category: N for a number, P for punctuation, S for a symbol.
char class_of(char32_t character) {
  return *u_getPropertyValueName(UCHAR_GENERAL_CATEGORY, u_charType(character),
                                 U_SHORT_PROPERTY_NAME);
}

TextView without_trailing_space(TextView text) {
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

Text isolate_each(TextView text, bool (*matches)(char32_t)) {
  Text result;
  for (const char32_t character : text) {
    if (matches(character)) {
      result += {U' ', character, U' '};
    } else {
      result += character;
    }
  }
  return result;
}

enum class Isolate { kFirst, kSecond };

// Puts spaces around one of each two neighbours that match. As in a regular expression, matches do
// not overlap, and scores depend on it: "a.,5" keeps its ",5".
Text isolate_in_pairs(TextView text, Isolate which, bool (*matches)(char32_t, char32_t)) {
  Text result;
  for (size_t i = 0; i < text.size(); ++i) {
    if (i + 1 < text.size() && matches(text[i], text[i + 1])) {
      result += which == Isolate::kFirst ? Text{U' ', text[i], U' ', text[i + 1]}
                                         : Text{text[i], U' ', text[i + 1], U' '};
      ++i;
    } else {
      result += text[i];
    }
  }
  return result;
}

Text split_ascii_punctuation(Text text) {
  text = isolate_each(text, [](char32_t each) { return kSymbols.find(each) != TextView::npos; });
  // Periods and commas stay only between digits, and hyphens unless they follow one.
  text = isolate_in_pairs(text, Isolate::kSecond, [](char32_t first, char32_t second) {
    return !is_digit(first) && is_period_or_comma(second);
  });
  text = isolate_in_pairs(text, Isolate::kFirst, [](char32_t first, char32_t second) {
    return is_period_or_comma(first) && !is_digit(second);
  });
  text = isolate_in_pairs(text, Isolate::kSecond, [](char32_t first, char32_t second) {
    return is_digit(first) && second == U'-';
  });
  return squeeze_spaces(text + U' ');
}

}  // namespace

std::u32string tokenize_13a(std::u32string text) {
  text.resize(without_trailing_space(text).size());
  for (const auto& [from, to] : kReplacements) text = replace_all(text, from, to);
  return split_ascii_punctuation(U' ' + text + U' ');
}

// With no spaces added around it, as 13a does, a final "5." stays one token. So it does in intl.
std::u32string tokenize_zh(std::u32string_view text) {
  const Text stripped = squeeze_spaces(without_trailing_space(text));
  return split_ascii_punctuation(isolate_each(stripped, is_chinese_to_sacrebleu));
}

std::u32string tokenize_intl(std::u32string_view text) {
  Text split(without_trailing_space(text));
  split = isolate_in_pairs(split, Isolate::kSecond, [](char32_t first, char32_t second) {
    return class_of(first) != 'N' && class_of(second) == 'P';
  });
  split = isolate_in_pairs(split, Isolate::kFirst, [](char32_t first, char32_t second) {
    return class_of(first) == 'P' && class_of(second) != 'N';
  });
  split = isolate_each(split, [](char32_t each) { return class_of(each) == 'S'; });
  return squeeze_spaces(split + U' ');
}

std::u32string tokenize_char(std::u32string_view text) {
  return squeeze_spaces(isolate_each(text, [](char32_t /*any*/) { return true; }));
}

}  // namespace attend
