#include "data/text/entities.h"

#include <fmt/format.h>
#include <libxml/HTMLparser.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>

#include "core/base/utf8.h"

namespace attend {
namespace {

struct NamedEntity {
  std::string_view name;
  char character;
};
constexpr std::array<NamedEntity, 5> kXmlEntities{
    {{"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}}};

}  // namespace

std::optional<char32_t> character_of_entity(std::string_view name) {
  const auto known = std::ranges::find(kXmlEntities, name, &NamedEntity::name);
  if (known != kXmlEntities.end()) return known->character;
  if (!name.starts_with('#')) return {};
  const bool is_hex = name.starts_with("#x") || name.starts_with("#X");
  const char* end = name.data() + name.size();
  uint32_t code = 0;
  const auto parsed = std::from_chars(name.data() + (is_hex ? 2 : 1), end, code, is_hex ? 16 : 10);
  const bool is_character = code > 0 && code <= 0x10FFFF && (code & ~0x7FFU) != 0xD800;
  return parsed.ptr == end && is_character ? std::optional<char32_t>(code) : std::nullopt;
}

// libxml2 gives out its table of names only through its parser.
std::optional<char32_t> character_of_html_entity(std::string_view name) {
  if (const auto character = character_of_entity(name); character || name.starts_with('#'))
    return character;
  const std::string html = fmt::format("<p>&{};", name);
  const std::unique_ptr<xmlDoc, void (*)(xmlDoc*)> document(
      htmlReadDoc(reinterpret_cast<const xmlChar*>(html.c_str()), nullptr, "UTF-8",
                  HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING),
      xmlFreeDoc);
  const std::unique_ptr<xmlChar, xmlFreeFunc> content(
      xmlNodeGetContent(xmlDocGetRootElement(document.get())), xmlFree);
  std::string_view text = content ? reinterpret_cast<const char*>(content.get()) : "";
  if (text.empty()) return {};
  const char32_t character = take_character(text);
  return text.empty() ? std::optional(character) : std::nullopt;
}

std::string with_entities(std::string_view text, std::string_view characters) {
  std::string written;
  for (const char byte : text) {
    if (characters.find(byte) == std::string_view::npos) {
      written += byte;
    } else {
      written +=
          fmt::format("&{};", std::ranges::find(kXmlEntities, byte, &NamedEntity::character)->name);
    }
  }
  return written;
}

}  // namespace attend
