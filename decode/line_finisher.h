#pragma once

#include "data/verbatim/restore/output_words.h"
#include "data/vocabulary/hints.h"
#include "data/vocabulary/token_texts.h"
#include "decode/line_output.h"

namespace attend {

// Puts back into a line's translation all that MarkedLine has taken out of its source, answers
// capitals in capitals, and finds the links between the words.
class LineFinisher {
 public:
  // `prefix` is that of --prefix, which may hold anything.
  LineFinisher(const Vocabularies& vocabularies, TextOptions options, std::string prefix);

  // `results` has an entry for each part of the line.
  void finish(const LinePlan& plan, std::span<const SegmentResult> results,
              LineOutput& output) const;

 private:
  OutputWords restored_words(const LinePlan& plan, const LinePart& part,
                             const SegmentResult& result, int32_t choice) const;
  bool needs_capitals(const LinePlan& plan, const LinePart& part) const;
  OutputWords translated_words(const LinePlan& plan, const LinePart& part,
                               std::span<const TokenId> source, const Hypothesis& hypothesis) const;
  std::vector<Range> bytes_of_source(std::string_view text, std::span<const TokenId> source) const;
  const BothSides<TokenTexts>& texts() const;

  Vocabularies vocabularies_;
  TextOptions options_;
  std::string prefix_;
  std::string control_tokens_;  // which the model may write in a line without markup
  const char* language_of_capitals_;
  std::optional<HintMarks> hint_marks_;
  mutable std::optional<BothSides<TokenTexts>> texts_;  // made when first needed
};

}  // namespace attend
