#pragma once

#include <string>
#include <string_view>

// What a character is to a reader, by Unicode's properties.
namespace attend {

// The space, the tab, and whatever ends a line for some program. Not the no-break or the
// ideographic space, which a writer chooses.
bool is_plain_space(char32_t character);

// U+0000 to U+001F and U+007F to U+009F.
bool is_control(char32_t character);

// Not white space, a control character, or one that is drawn as nothing, such as a joiner.
bool is_visible(char32_t character);
bool has_visible_text(std::string_view text);

// Whether the text has a letter of any script. Digits, punctuation and emoji are not letters.
bool has_letters(std::string_view text);

// Whether `code` names a script in ISO 15924, as "Latn" and "hans" do.
bool is_script_code(std::string_view code);

// Plain white space becomes spaces, and other control characters are left out.
std::string as_printable_line(std::string_view text);

// Whether a space goes between this sentence and the next: not after a wide character, as of
// Chinese and Japanese.
bool takes_space_after(std::string_view sentence);

}  // namespace attend
