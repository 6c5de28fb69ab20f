#include "data/text/quotations.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <array>

#include "core/base/utf8.h"

namespace attend {
namespace {

constexpr size_t kMostBytesOfQuotation = 400;

struct Marks {
  char32_t opening;
  std::u32string_view closing;  // any of them
};

constexpr std::array<Marks, 14> kMarks{{{U'"', U"\"”"},
                                        {U'\'', U"'"},
                                        {U'“', U"”“\""},
                                        {U'„', U"“”\""},
                                        {U'‘', U"’"},
                                        {U'‚', U"‘’"},
                                        {U'«', U"»"},
                                        {U'»', U"«»"},
                                        {U'(', U")"},
                                        {U'[', U"]"},
                                        {U'（', U"）"},
                                        {U'「', U"」"},
                                        {U'『', U"』"},
                                        {U'《', U"》"}}};

// A mark that follows a word or a sentence's end closes something, or is an apostrophe or inches.
bool opens(char32_t before, char32_t mark, char32_t after) {
  if ((mark == U'(' && (before == U':' || before == U';')) ||
      (mark == U'\'' && u_isdigit(after) != 0)) {
    return false;  // :( and '90s
  }
  if (u_charType(mark) == U_START_PUNCTUATION) return true;
  if (u_islower(before) != 0 || u_isupper(before) != 0 || u_isdigit(before) != 0) return false;
  if (std::u32string_view(U".?!,").find(before) != std::u32string_view::npos) return false;
  return after != U' ' || mark == U'«' || mark == U'"';  // as French and tokenized text have them
}

// The bytes of `rest` up to and with the closing mark, or 0 if there is none.
size_t bytes_through_closing(std::string_view rest, const Marks& marks) {
  const std::string_view searched = utf8_prefix(rest, kMostBytesOfQuotation);
  for (rest = searched; !rest.empty();) {
    const char32_t character = take_character(rest);
    if (marks.closing.find(character) == std::u32string_view::npos) continue;
    const bool is_apostrophe =
        (character == U'\'' || character == U'’') && u_isalpha(first_character(rest)) != 0;
    if (!is_apostrophe) return searched.size() - rest.size();
  }
  return 0;
}

}  // namespace

std::vector<Range> quotations_in(std::string_view line) {
  std::vector<Range> quotations;
  char32_t before = U' ';
  for (std::string_view rest = line; !rest.empty();) {
    const int64_t begin = std::ssize(line) - std::ssize(rest);
    const char32_t character = take_character(rest);
    const auto* const marks = std::ranges::find(kMarks, character, &Marks::opening);
    if (marks != kMarks.end() && opens(before, character, first_character(rest))) {
      const size_t bytes = bytes_through_closing(rest, *marks);
      rest.remove_prefix(bytes);
      if (bytes > 0) quotations.push_back({begin, std::ssize(line) - std::ssize(rest)});
    }
    before = character;
  }
  return quotations;
}

bool may_close_quotation(char32_t character) {
  return std::ranges::any_of(kMarks, [&](const Marks& marks) {
    return marks.closing.find(character) != std::u32string_view::npos;
  });
}

}  // namespace attend
