#include "data/verbatim/scanners.h"

namespace attend::verbatim {
namespace {

constexpr size_t kLongestFormat = 512;

size_t after_any_of(std::string_view text, size_t at, std::string_view bytes) {
  return std::min(text.find_first_not_of(bytes, at), text.size());
}

// Both take a text that begins with the format, and return its length or 0.

// {}, {0:N2}, {user.name}, {{ count }}, {% if x %}, and ICU's {n, plural, one {…} other {…}}.
size_t length_of_braces(std::string_view text) {
  if (!text.starts_with('{')) return 0;
  const size_t name = after_any_of(text, 1, " ");
  const size_t after_name = end_of_name(text, name, "_.[]$@");
  const char next = byte_at(text, after_any_of(text, after_name, " "));
  if (after_name == name ? !is_one_of(next, "{}%:!") : !is_one_of(next, "}:,!|=-")) return 0;
  int64_t depth = 0;
  for (size_t at = 0; at < text.size() && text[at] != '<'; ++at) {
    depth += text[at] == '{' ? 1 : text[at] == '}' ? -1 : 0;
    if (depth == 0) return at + 1;
  }
  return 0;
}

// printf's %s and %2$-5.1f, Python's %(name)s, Qt's %1, and %NAME%. A space is not taken for a
// flag, since "50 % de" is prose.
size_t length_of_percent(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789";
  if (byte_at(text, 1) == '%') return 2;
  if (const size_t end = end_of_name(text, 1, "_");
      end > 3 && is_ascii_letter(text[1]) && byte_at(text, end) == '%') {
    return byte_at(text, end + 1) == 's' || byte_at(text, end + 1) == 'd' ? 2 : end + 1;
  }
  size_t at = 1;
  if (byte_at(text, at) == '(') {
    at = end_of_name(text, at + 1, "_.");
    if (byte_at(text, at++) != ')') return 0;
  } else if (const size_t end = after_any_of(text, at, kDigits); byte_at(text, end) == '$') {
    at = end + 1;
  }
  at = after_any_of(text, after_any_of(text, at, "-+#,"), "0123456789*");
  if (byte_at(text, at) == '.') at = after_any_of(text, at + 1, "0123456789*");
  at = after_any_of(text, at, "hlzjL");
  const bool ends_word = !is_ascii_letter(byte_at(text, at + 1));
  if (is_one_of(byte_at(text, at), ends_word ? "sdifuxXoeEgGcprvqSb@" : "sdf@")) return at + 1;
  const bool is_qt = is_one_of(byte_at(text, 1), "123456789") &&
                     !is_ascii_digit(byte_at(text, 2)) &&
                     !(is_one_of(byte_at(text, 2), ".,") && is_ascii_digit(byte_at(text, 3)));
  return is_qt ? 2 : 0;
}

}  // namespace

// Shorter numbers, years, and those with marks, are the model's: it must agree with them, and may
// write 1,000.5 as 1 000,5.
size_t end_of_long_number(std::string_view text, size_t at) {
  constexpr size_t kFewestDigits = 4;
  const auto goes_on = [&](size_t next, size_t after_next) {
    const char byte = byte_at(text, next);
    const bool is_name =
        is_ascii_letter(byte_at(text, after_next)) || is_ascii_digit(byte_at(text, after_next));
    return is_ascii_letter(byte) || is_ascii_digit(byte) || (is_one_of(byte, ".,@_+") && is_name);
  };
  if (goes_on(at - 1, at - 2)) return at;
  const size_t end = after_any_of(text, at, "0123456789");
  const std::string_view digits = text.substr(at, end - at);
  const bool is_year = digits.size() == 4 && digits >= "1500" && digits < "2200";
  return digits.size() >= kFewestDigits && !is_year && !goes_on(end, end + 1) ? end : at;
}

size_t end_of_format(std::string_view text, size_t at) {
  if (!is_one_of(text[at], "{%$#")) return at;
  const std::string_view rest = text.substr(at, kLongestFormat);
  const char before = byte_at(text, at - 1);
  if (rest.front() == '{') return at + length_of_braces(rest);
  if (const size_t length = length_of_braces(rest.substr(1)); length > 0) return at + 1 + length;
  if (rest.front() == '%') {
    // In "50%of", "100%-safe" and "5%p.a." the sign belongs to the number.
    const size_t length = length_of_percent(rest);
    const bool is_prose = is_ascii_digit(before) && length > 0 && length <= 3 &&
                          (is_ascii_letter(byte_at(rest, length)) ||
                           byte_at(rest, length) == '\'' || !is_one_of(rest[length - 1], "sd@%"));
    return is_prose ? at : at + length;
  }
  const bool is_variable = rest.front() == '$' && is_ascii_letter(byte_at(rest, 1)) &&
                           !is_ascii_letter(before) && !is_ascii_digit(before);
  const size_t end = is_variable ? end_of_name(rest, 1, "_") : 0;
  // $US is money.
  const bool has_small_letter = rest.substr(0, end).find_first_of("_aeiouy") != rest.npos;
  return has_small_letter || end > 4 ? at + end : at;
}

}  // namespace attend::verbatim
