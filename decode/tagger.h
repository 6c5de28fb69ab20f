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

// Finds each line's tag: its own, or else that of --tag. Refuses one that the model does not know,
// and a line without one where the model needs it.
class Tagger {
 public:
  // `tag` is that of --tag, and may be empty.
  Tagger(SourceTags of_model, const SourceProfile& sources, std::string tag,
         const Vocabulary& vocabulary, Guard guard);

  // `file` and `number` say where the line is, for a refusal.
  TaggedText split(std::string_view line, std::string_view file, int64_t number);

 private:
  bool is_meant_as_tag(std::string_view own, std::string_view line) const;
  void refuse_once(const std::string& message);

  SourceTags of_model_;
  bool may_spell_tags_;
  std::string tag_;
  Guard guard_;
  bool was_overruled_ = false;  // by --force
};

}  // namespace attend
