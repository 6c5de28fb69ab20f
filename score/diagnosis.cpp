#include "score/diagnosis.h"

#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <algorithm>

#include "score/unicode.h"

namespace attend {
namespace {

// Whether over a fifth of the lines hold one of `signs`. A line feed in one is the line's end.
bool is_common(std::span<const std::string> lines, std::initializer_list<std::string_view> signs) {
  const auto has_sign = [&](const std::string& line) {
    const std::string ended = line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    return std::ranges::any_of(
        signs, [&](std::string_view sign) { return ended.find(sign) != std::string::npos; });
  };
  return 5 * std::ranges::count_if(lines, has_sign) > std::ssize(lines);
}

}  // namespace

BleuTokens fitting_tokenizer(std::span<const std::string> lines) {
  int64_t letters = 0, unspaced = 0, han = 0;
  for (const std::string& line : lines) {
    for (const char32_t character : to_code_points(line)) {
      if (u_isalpha(character) == 0) continue;
      const auto script = static_cast<UScriptCode>(u_getIntPropertyValue(character, UCHAR_SCRIPT));
      ++letters;
      if (uscript_breaksBetweenLetters(script) != 0 || script == USCRIPT_TIBETAN) ++unspaced;
      if (script == USCRIPT_HAN) ++han;
    }
  }
  // Names in Latin letters can be most of a Chinese text's letters, though few of its words.
  if (4 * unspaced <= letters) return BleuTokens::k13a;
  return 10 * han > 9 * unspaced ? BleuTokens::kZh : BleuTokens::kChar;
}

bool is_split_into_subwords(std::span<const std::string> lines) {
  return is_common(lines, {"@@ ", "▁"});
}

bool is_tokenized(std::span<const std::string> lines) {
  return is_common(lines, {" .\n", " @-@ "});
}

}  // namespace attend
