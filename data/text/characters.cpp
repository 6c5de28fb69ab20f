#include "data/text/characters.h"

#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include "core/base/utf8.h"

namespace attend {
namespace {

// Korean and emoji are wide too, but are written with spaces.
bool takes_no_space_after(char32_t character) {
  const int32_t width = u_getIntPropertyValue(character, UCHAR_EAST_ASIAN_WIDTH);
  return (width == U_EA_WIDE || width == U_EA_FULLWIDTH) &&
         u_getIntPropertyValue(character, UCHAR_SCRIPT) != USCRIPT_HANGUL &&
         u_charType(character) != U_OTHER_SYMBOL;
}

}  // namespace

bool is_plain_space(char32_t character) {
  return std::u32string_view(U" \t\n\v\f\r\u0085\u2028\u2029").find(character) !=
         std::u32string_view::npos;
}

bool is_control(char32_t character) {
  return u_charType(character) == U_CONTROL_CHAR;
}

bool is_visible(char32_t character) {
  return !is_control(character) && u_isUWhiteSpace(character) == 0 &&
         u_hasBinaryProperty(character, UCHAR_DEFAULT_IGNORABLE_CODE_POINT) == 0;
}

bool has_visible_text(std::string_view text) {
  return any_character(text, is_visible);
}

bool has_letters(std::string_view text) {
  return any_character(text, [](char32_t one) { return u_isalpha(one) != 0 && is_visible(one); });
}

bool is_script_code(std::string_view code) {
  return code.size() == 4 &&
         u_getPropertyValueEnum(UCHAR_SCRIPT, std::string(code).c_str()) != UCHAR_INVALID_CODE;
}

std::string as_printable_line(std::string_view text) {
  std::string line;
  while (!text.empty()) {
    const char32_t character = take_character(text);
    if (is_plain_space(character)) {
      line += ' ';
    } else if (!is_control(character)) {
      append_utf8(character, line);
    }
  }
  return line;
}

bool takes_space_after(std::string_view sentence) {
  while (sentence.size() > 3 && (sentence.ends_with("”") || sentence.ends_with("’"))) {
    sentence.remove_suffix(3);  // Chinese closes a quotation with these, after its full stop
  }
  return !takes_no_space_after(last_character(sentence));
}

}  // namespace attend
