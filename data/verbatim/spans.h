#pragma once

#include <string_view>
#include <vector>

#include "core/base/arithmetic.h"

// The parts of a line that a translation must leave as they are.
namespace attend {

struct VerbatimSpan {
  enum class Kind : uint8_t {
    kOpeningTag,
    kClosingTag,
    kEmptyTag,  // <x/>, HTML's <br> and its like, a comment, or a declaration
    kEntity,    // &amp; or &#233;
    kFormat,    // %s, %2$d, {name}, {{count}}, ${x}
    kAddress,   // of the web, or for mail
    kNumber,    // of four digits or more, without marks between them, and not a year
    kEmoji,     // one or several, with all their modifiers
  };

  Range bytes;
  Kind kind;
  std::string_view element;  // a tag's name

  bool is_tag() const { return kind <= Kind::kEmptyTag; }
};

// The spans are in order, and do not overlap. The time is linear in the text's length.
std::vector<VerbatimSpan> find_verbatim(std::string_view text);

}  // namespace attend
