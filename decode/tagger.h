#pragma once

#include <string>
#include <string_view>

#include "core/base/guard.h"
#include "core/source_profile.h"
#include "core/source_tags.h"
#include "data/vocabulary/vocabularies.h"

namespace attend {

struct TaggedText {
  std::string_view tag;  // may be empty
  std::string_view text;
};

// Finds each source line's tag, such as ">>fr<<": the one that the line begins with, or else that
// of --tag. Refuses a tag that the model does not know, and a line without a tag if the model needs
// one.
class Tagger {
 public:
  // `tag` is that of --tag, and may be empty.
  Tagger(SourceTags model_tags, const SourceProfile& sources, std::string tag,
         const Vocabulary& vocabulary, Guard guard);

  // Returns the line's tag, and its text without the tag. `file` and `number` locate the line in an
  // error message.
  TaggedText split(std::string_view line, std::string_view file, int64_t number);

 private:
  bool is_meant_as_tag(std::string_view own, std::string_view line) const;
  void refuse_once(const std::string& message);

  SourceTags model_tags_;
  bool may_spell_tags_;
  std::string tag_;
  Guard guard_;
  bool has_warned_ = false;  // with --force, only the first bad line gets a warning
};

}  // namespace attend
