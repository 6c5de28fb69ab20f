#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/source_profile.h"

// Which periods end no sentence: by ICU's lists, and by what a text itself shows.
namespace attend {

// The abbreviations of a language, such as "en" or "pt-BR". Throws an InputError if `language` is
// not a language's code.
//
// For "" it returns the English abbreviations, and those of other languages that cannot be an
// ordinary word: "Nr." and "z.B.", but not the Portuguese "cat.".
Abbreviations abbreviations_of(const std::string& language);

// Every word that any of ICU's lists has.
Abbreviations abbreviations_of_any_language();

// The words that `sentences` nearly always write with a period, and not at their end (after Kiss
// and Strunk 2006).
Abbreviations abbreviations_in(std::span<const std::string> sentences);

// "3." or "21.", which is an ordinal in German and may end a sentence in English.
bool is_short_number_with_period(std::string_view word);

}  // namespace attend
