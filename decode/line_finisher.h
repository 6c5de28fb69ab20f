#pragma once

#include "data/vocabulary/hints.h"
#include "data/vocabulary/token_texts.h"
#include "decode/line_output.h"
#include "data/verbatim/restore/output_words.h"

namespace attend {

// Puts back into a line's translation all that MarkedLine has taken out of its source, and finds
// the links between their words.
class LineFinisher {
 public:
  // `prefix` is that of --prefix, which may hold anything. With `restores_capitals`, a segment that
  // is all in capitals gets its translation in capitals.
  LineFinisher(const Vocabularies& vocabularies, TextOptions options, std::string prefix,
               bool restores_capitals);

  // `sources` and `results` are those of the line's segments.
  void finish(const LinePlan& plan, std::span<const TokenIds> sources,
              std::span<const Hypotheses> results, LineOutput& output) const;

 private:
  std::string text_given_for(const LinePlan& plan, const LinePart& part, const TokenIds& source) const;
  bool needs_capitals(const LinePlan& plan, const LinePart& part) const;
  OutputWords translated_words(const LinePlan& plan, const LinePart& part, const TokenIds& source,
                               const Hypothesis& hypothesis) const;
  std::vector<Range> bytes_of_source(std::string_view text, const TokenIds& source) const;
  const BothSides<TokenTexts>& texts() const;

  Vocabularies vocabularies_;
  TextOptions options_;
  std::string prefix_;
  bool restores_capitals_;
  const char* language_of_capitals_;
  std::optional<HintMarks> hint_marks_;
  mutable std::optional<BothSides<TokenTexts>> texts_;  // made when first needed
};

}  // namespace attend
