#pragma once

#include <string>
#include <string_view>

#include "core/source_tags.h"
#include "data/vocabulary/vocabulary.h"

namespace attend {

// Gives lines the tag of --tag, and warns once each of a missing tag and of an unknown one.
class Tagger {
 public:
  // `tag` may be empty. Throws an InputError if it is not, and the model has no tags at all.
  Tagger(SourceTags of_model, std::string tag, const Vocabulary& vocabulary);

  // What to put before the line: nothing if it has a tag of its own.
  std::string_view tag_for(std::string_view line, std::string_view file, int64_t number);

 private:
  std::string known_tags() const;

  SourceTags of_model_;
  std::string tag_;
  bool has_warned_of_missing_ = false;
  bool has_warned_of_unknown_ = false;
};

}  // namespace attend
