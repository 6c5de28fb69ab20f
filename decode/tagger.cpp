#include "decode/tagger.h"

#include <algorithm>
#include <utility>

#include "core/base/utf8.h"
#include "data/text/characters.h"

namespace attend {

Tagger::Tagger(SourceTags model_tags, const SourceProfile& sources, std::string tag,
               const Vocabulary& vocabulary, Guard guard)
    : model_tags_(std::move(model_tags)),
      may_spell_tags_(sources.may_spell_tags),
      tag_(tag.empty() ? model_tags_.implied() : std::move(tag)),
      guard_(guard) {
  if (tag_.empty() || model_tags_.known.contains(tag_)) return;
  if (!model_tags_.known.empty()) {
    guard_.refuse("--tag is {}, which the model was not trained with. It knows {}", tag_,
                  model_tags_.listed());
  } else if (!has_form_of_tag(tag_) || !vocabulary.has_piece(tag_)) {
    guard_.refuse("--tag is {}, but the model was trained without tags: leave it out", tag_);
  }
}

TaggedText Tagger::split(std::string_view line, std::string_view file, int64_t number) {
  // Files that were concatenated may have a byte order mark on any line.
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  const std::string_view own =
      model_tags_.known.contains(first_word(line)) ? first_word(line) : leading_tag(line);
  const bool has_tags = !model_tags_.known.empty();
  if (model_tags_.known.contains(own) || (!has_tags && may_spell_tags_ && names_a_language(own))) {
    const std::string_view text = after_tag(line, own);
    return {own, text.substr(text.starts_with(' ') ? 1 : 0)};
  }
  const bool is_missing = tag_.empty() && model_tags_.is_one_needed() && has_letters(line);
  if (is_meant_as_tag(own, line) || (!own.empty() && is_missing)) {
    refuse_once(fmt::format(
        "{}, line {}: the tag {} is unknown to the model, which {}", file, number, own,
        has_tags ? "knows " + model_tags_.listed() : "was trained without tags: remove it"));
  } else if (is_missing) {
    refuse_once(
        fmt::format("{}, line {}: the model needs a tag, and may write any language without one. "
                    "Give --tag, or begin each line with one of {}",
                    file, number, model_tags_.listed()));
  }
  return {tag_, line};
}

// Where no such tag is due, "<b>" is more likely text.
bool Tagger::is_meant_as_tag(std::string_view own, std::string_view line) const {
  if (own.empty()) return false;
  if (names_a_language(own) || (own.starts_with(">>") && !model_tags_.known.empty())) return true;
  const bool is_in_place_of_tag = model_tags_.is_one_needed() &&
                                  after_tag(line, own).starts_with(' ') &&
                                  line.find("</") == std::string_view::npos;
  return std::ranges::any_of(model_tags_.known, [&](const std::string& known) {
    return (is_in_place_of_tag && known.front() == '<') || lower_case(known) == lower_case(own);
  });
}

void Tagger::refuse_once(const std::string& message) {
  if (!has_warned_) guard_.refuse("{}", message);
  has_warned_ = true;
}

}  // namespace attend
