#pragma once

#include <optional>

#include "data/verbatim/spans.h"

// A scanner for each kind of VerbatimSpan. Each is defined in a file of this folder.
namespace attend::verbatim {

inline bool is_ascii_digit(char byte) {
  return byte >= '0' && byte <= '9';
}
inline bool is_ascii_letter(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}
inline bool is_one_of(char byte, std::string_view bytes) {
  return bytes.find(byte) != std::string_view::npos;
}
// The byte at `at`, or a space outside the text.
inline char byte_at(std::string_view text, size_t at) {
  return at < text.size() ? text[at] : ' ';
}
// The end of the run of ASCII letters, digits and `others` that begins at `at`.
inline size_t end_of_name(std::string_view text, size_t at, std::string_view others) {
  while (at < text.size() &&
         (is_ascii_letter(text[at]) || is_ascii_digit(text[at]) || is_one_of(text[at], others))) {
    ++at;
  }
  return at;
}

struct ScannedTag {
  VerbatimSpan span;
  // It may be plain text, as in "a<b and c>d", and is a tag only if a closing tag follows.
  bool is_doubtful = false;
};
std::optional<ScannedTag> tag_at(std::string_view text, size_t at);

// These four return the end of the span that begins at `at`, or `at` if none does.
size_t end_of_entity(std::string_view text, size_t at);
size_t end_of_format(std::string_view text, size_t at);
size_t end_of_long_number(std::string_view text, size_t at);
size_t end_of_emoji(std::string_view text, size_t at);

struct ScannedAddress {
  Range bytes;  // of the address, or else of the word that is none
  bool is_address;
};
// Looks at the word around text[at], which is a ':', an '@' or a '.'.
ScannedAddress address_around(std::string_view text, size_t at);

}  // namespace attend::verbatim
