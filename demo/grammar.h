#pragma once

#include <string>

#include "core/base/random.h"

namespace attend::demo {

// The same words in both languages.
struct Phrase {
  std::string english;
  std::string german;
};

Phrase random_sentence(Random& random);

}  // namespace attend::demo
