#pragma once

#include <span>

#include "data/verbatim/spans.h"

namespace attend {

// What becomes of a VerbatimSpan when its line is translated.
struct SpanRole {
  enum class Kind : uint8_t {
    kBreak,    // the text before it and after it are translated apart
    kStandIn,  // it is a word of the sentence, and the model gets a stand-in
    kPoint,    // it lies between two words
    kOpens,    // an inline element
    kCloses,
    kEntity,
  };

  Range bytes;
  Kind kind;
};

// An element that is not to be translated, such as <code>, becomes one span with all that it holds.
std::vector<SpanRole> roles_of(std::string_view line, std::span<const VerbatimSpan> spans);

}  // namespace attend
