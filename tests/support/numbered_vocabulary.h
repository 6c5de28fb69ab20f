#pragma once

#include <string>
#include <vector>

#include "data/vocabulary/vocabularies.h"

namespace attend {

// For a random model. Each word is its own id, but for <unk>, which is 0, and </s>, which is 1.
inline Vocabularies numbered_vocabulary(int size) {
  std::vector<std::string> pieces{"<unk>", "</s>"};
  for (int id = 2; id < size; ++id) pieces.push_back(std::to_string(id));
  return Vocabularies(Vocabulary({pieces, {.end = 1, .unknown = 0}}));
}

}  // namespace attend
