#pragma once

#include <span>
#include <string_view>

#include "core/config/decoding_options.h"
#include "core/source_profile.h"
#include "data/glossary.h"
#include "data/text/sentence_splitter.h"
#include "data/vocabulary/vocabularies.h"
#include "decode/tagger.h"
#include "decode/window.h"

namespace attend {

// Cuts a line into segments about as long as the model's training sources, since the model would
// leave out part of a longer one. Text without letters is by default copied to the output, and not
// translated.
class LineCutter {
 public:
  // `longest_input` is the most tokens that the model has positions for.
  LineCutter(const Vocabularies& vocabularies, const SourceProfile& sources, int64_t longest_input,
             const TextOptions& options);

  bool has_glossary() const { return hints_.has_value(); }
  bool translates_letterless() const { return translates_letterless_; }

  // From now on, the terms of the glossary get their hints.
  void use_glossary(Glossary glossary, HintMarks marks) {
    hints_.emplace(std::move(glossary), marks);
  }

  // Cuts the plain text of window.lines.back() into its parts, and appends their segments, each
  // after `tag`. Returns false if not even a single character fits the model.
  [[nodiscard]] bool cut_last_line(std::string_view tag, Window& window);

 private:
  bool add_sentences(std::string_view tag, std::span<const std::string_view> sentences,
                     Window& window) const;
  bool add_text(std::string_view tag, std::string_view text, Window& window) const;
  LinePart& add_part(std::string_view text, std::optional<std::string> copied,
                     Window& window) const;
  void add_segments(std::string_view tag, std::string_view text, std::string recased,
                    TokenIds tokens, Window& window) const;
  bool is_for_model(std::string_view text) const;

  const Vocabularies& vocabularies_;
  SentenceSplitter splitter_;
  std::optional<std::pair<Glossary, HintMarks>> hints_;
  size_t run_ = 0;  // of the text that is being cut
  bool recases_;
  bool wants_one_hypothesis_;
  bool translates_letterless_;
  int64_t most_sentences_;  // in a segment; 0 is no limit
  int64_t most_tokens_;     // the hard limit of a segment, for which even a word is cut in two
  int64_t usual_tokens_;    // the soft limit: a longer segment is cut, but not inside an ASCII word
};

}  // namespace attend
