#include <algorithm>
#include <array>

#include "core/base/utf8.h"
#include "data/verbatim/scanners.h"

namespace attend::verbatim {
namespace {

// HTML has more elements without content, but some XML gives text to those, such as <input>. Where
// no closing tag follows them, they count as tags without a partner, which is much the same.
bool is_void_in_html(std::string_view element) {
  constexpr std::array<std::string_view, 4> kVoid{"br", "hr", "img", "wbr"};
  return std::ranges::count(kVoid, lower_case(element)) > 0;
}

size_t end_of_xml_name(std::string_view text, size_t at) {
  while ((byte_at(text, at = end_of_name(text, at, "_:.-")) & 0x80) != 0) ++at;
  return at;
}

size_t after_spaces(std::string_view text, size_t at) {
  return std::min(text.find_first_not_of(kAsciiSpace, at), text.size());
}

// A comment, CDATA, a declaration or a processing instruction.
size_t end_of_special_tag(std::string_view text, size_t at) {
  constexpr size_t kLongest = 4096;
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kBrackets{
      {{"<!--", "-->"},
       {"<![CDATA[", "]]>"},
       {"<!DOCTYPE", ">"},
       {"<!doctype", ">"},
       {"<?", "?>"}}};
  const std::string_view rest = text.substr(at, kLongest);
  for (const auto& [opening, closing] : kBrackets) {
    const size_t end = rest.starts_with(opening) ? rest.find(closing, opening.size()) : rest.npos;
    if (end != std::string_view::npos) return at + end + closing.size();
  }
  return at;
}

// Returns npos for a quotation that does not end.
size_t end_of_value(std::string_view text, size_t at) {
  if (byte_at(text, at) == '\\' && is_one_of(byte_at(text, at + 1), "\"'")) ++at;  // as in JSON
  if (!is_one_of(byte_at(text, at), "\"'")) return text.find_first_of(" \t<>", at);
  const size_t quote = text.find(text[at], at + 1);
  return quote == std::string_view::npos ? quote : quote + 1;
}

}  // namespace

std::optional<ScannedTag> tag_at(std::string_view text, size_t at) {
  using enum VerbatimSpan::Kind;
  const auto until = [&](size_t end) {
    return Range{static_cast<int64_t>(at), static_cast<int64_t>(end)};
  };
  if (const size_t end = end_of_special_tag(text, at); end > at)
    return ScannedTag{{until(end), kEmptyTag}};
  const bool closes = byte_at(text, at + 1) == '/';
  const size_t name = at + (closes ? 2 : 1);
  size_t end = end_of_xml_name(text, name);
  if (end == name || is_one_of(text[name], ".-")) return {};
  const std::string_view element = text.substr(name, end - name);

  bool has_value = false;
  bool has_bare_word = false;
  for (size_t word = after_spaces(text, end); !closes && word > end;
       word = after_spaces(text, end)) {
    end = word < text.size() ? end_of_format(text, word) : word;
    has_value |= end > word;  // as in <a %(link)s>
    if (end > word) continue;
    end = end_of_xml_name(text, word);
    if (end == word) break;
    const size_t sign = after_spaces(text, end);
    (byte_at(text, sign) == '=' ? has_value : has_bare_word) = true;
    if (byte_at(text, sign) == '=') end = end_of_value(text, after_spaces(text, sign + 1));
    if (end == std::string_view::npos) return {};
  }
  end = after_spaces(text, end);
  const bool is_empty = !closes && byte_at(text, end) == '/';
  end += is_empty ? 1 : 0;
  if (byte_at(text, end) != '>') return {};
  if (closes) return ScannedTag{{until(end + 1), kClosingTag, element}};
  const bool is_void = is_empty || is_void_in_html(element);
  const bool is_doubtful = (has_bare_word && !has_value) || !is_ascii_letter(element.front());
  return ScannedTag{{until(end + 1), is_void ? kEmptyTag : kOpeningTag, element},
                    is_doubtful && !is_void};
}

size_t end_of_entity(std::string_view text, size_t at) {
  const size_t name = at + (byte_at(text, at + 1) == '#' ? 2 : 1);
  const size_t end = end_of_name(text, name, "");
  return end >= at + 3 && byte_at(text, end) == ';' ? end + 1 : at;
}

}  // namespace attend::verbatim
