#include "decode/tagger.h"

#include <algorithm>
#include <utility>

#include "core/base/utf8.h"
#include "data/text/characters.h"

namespace attend {

Tagger::Tagger(SourceTags of_model, const SourceProfile& sources, std::string tag,
               const Vocabulary& vocabulary, Guard guard)
    : of_model_(std::move(of_model)),
      may_spell_tags_(sources.may_spell_tags),
      tag_(tag.empty() ? of_model_.implied() : std::move(tag)),
      guard_(guard) {
  if (tag_.empty() || of_model_.known.contains(tag_)) return;
  if (!of_model_.known.empty()) {
    guard_.refuse("--tag is {}, which the model was not trained with. It knows {}", tag_,
                  of_model_.listed());
  } else if (!has_form_of_tag(tag_) || !vocabulary.has_piece(tag_)) {
    guard_.refuse("--tag is {}, but the model was trained without tags: leave it out", tag_);
  }
}

TaggedText Tagger::split(std::string_view line, std::string_view file, int64_t number) {
  if (line.starts_with(kByteOrderMark))
    line.remove_prefix(kByteOrderMark.size());  // of a joined file
  const std::string_view own =
      of_model_.known.contains(first_word(line)) ? first_word(line) : leading_tag(line);
  const bool has_tags = !of_model_.known.empty();
  if (of_model_.known.contains(own) || (!has_tags && may_spell_tags_ && names_a_language(own))) {
    const std::string_view text = after_tag(line, own);
    return {own, text.substr(text.starts_with(' ') ? 1 : 0)};
  }
  const bool is_missing = tag_.empty() && of_model_.is_one_needed() && has_letters(line);
  if (is_meant_as_tag(own, line) || (!own.empty() && is_missing)) {
    refuse_once(fmt::format(
        "{}, line {}: the tag {} is unknown to the model, which {}", file, number, own,
        has_tags ? "knows " + of_model_.listed() : "was trained without tags: remove it"));
  } else if (is_missing) {
    refuse_once(
        fmt::format("{}, line {}: the model needs a tag, and may write any language without one. "
                    "Give --tag, or begin each line with one of {}",
                    file, number, of_model_.listed()));
  }
  return {tag_, line};
}

// Where no such tag is due, "<b>" is more likely text.
bool Tagger::is_meant_as_tag(std::string_view own, std::string_view line) const {
  if (own.empty()) return false;
  if (names_a_language(own) || (own.starts_with(">>") && !of_model_.known.empty())) return true;
  const bool is_in_place_of_tag = of_model_.is_one_needed() &&
                                  after_tag(line, own).starts_with(' ') &&
                                  line.find("</") == std::string_view::npos;
  return std::ranges::any_of(of_model_.known, [&](const std::string& known) {
    return (is_in_place_of_tag && known.front() == '<') || lower_case(known) == lower_case(own);
  });
}

void Tagger::refuse_once(const std::string& message) {
  if (!std::exchange(was_overruled_, true)) guard_.refuse("{}", message);
}

}  // namespace attend
