#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace attend {

// Of XML's five named entities, and of numbered ones. `name` is what stands between & and ;.
std::optional<char32_t> character_of_entity(std::string_view name);
// Also of HTML's names, such as eacute.
std::optional<char32_t> character_of_html_entity(std::string_view name);

// Writes those `characters` of `text` as XML's named entities. They must be among & < > " and '.
std::string with_entities(std::string_view text, std::string_view characters);

}  // namespace attend
