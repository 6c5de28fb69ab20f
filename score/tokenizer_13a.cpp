#include "score/tokenizer_13a.h"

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

Text isolate_symbols(TextView text) {
  Text result;
  for (const char32_t character : text) {
    if (kSymbols.find(character) == TextView::npos) {
      result += character;
    } else {
      result += {U' ', character, U' '};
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

}  // namespace

std::u32string tokenize_13a(std::u32string text) {
  while (!text.empty() && is_space(text.back())) text.pop_back();
  for (const auto& [from, to] : kReplacements) text = replace_all(text, from, to);

  text = isolate_symbols(U' ' + text + U' ');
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
  return squeeze_spaces(text);
}

}  // namespace attend
