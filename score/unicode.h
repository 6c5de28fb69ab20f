#pragma once

#include <string>
#include <string_view>

// Characters and white space as Python sees them, since published scores come from Python.
namespace attend {

// A byte that is not UTF-8 becomes a character of its own, the lone surrogate U+DC00 + byte, so
// that whatever a model writes can be scored.
std::u32string to_code_points(std::string_view text);

// Python's str.isspace: Unicode's white space, and the separators U+001C to U+001F.
bool is_space(char32_t character);

// Drops white space at the start, and turns each other run of it into one space.
std::u32string squeeze_spaces(std::u32string_view text);

}  // namespace attend
