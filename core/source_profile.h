#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>

namespace attend {

using WordSet = std::set<std::string, std::less<>>;

// Periods that end no sentence.
struct Abbreviations {
  WordSet words;              // each with its period, such as "bzw."
  bool has_ordinals = false;  // "the 3rd" is written "3."
};

// What the sources of a model's training pairs were like, which tells `translate` how to cut a line
// for that model. The defaults stand for a model without such a record.
struct SourceProfile {
  // The most sentences to translate as one segment: 1, unless the model was trained on paragraphs.
  int64_t most_sentences = 1;
  int64_t longest = 0;  // tokens of the longest source; 0 if that is not known
  // Over a quarter of the sources have no letter, as where the task is to spell out numbers.
  bool is_often_letterless = false;
  // Some sources begin with a language tag that the vocabulary splits like a word.
  bool may_spell_tags = true;
  Abbreviations abbreviations;
  // Words such as "The", whose capital shows a new sentence where no mark has ended the last.
  WordSet openers;
};

void to_json(nlohmann::ordered_json& json, const SourceProfile& profile);
void from_json(const nlohmann::ordered_json& json, SourceProfile& profile);

}  // namespace attend
