#include "decode/tagger.h"

#include <fmt/ranges.h>

#include <ranges>
#include <utility>

#include "core/base/errors.h"
#include "core/base/log.h"
#include "data/text/characters.h"

namespace attend {

Tagger::Tagger(SourceTags of_model, std::string tag, const Vocabulary& vocabulary)
    : of_model_(std::move(of_model)), tag_(std::move(tag)) {
  if (tag_.empty() || of_model_.known.contains(tag_)) return;
  if (!of_model_.known.empty()) {
    log::warn("--tag is {}, which the model was not trained with. It knows {}", tag_, known_tags());
  } else if (!has_form_of_tag(tag_) || !vocabulary.has_piece(tag_)) {
    throw InputError("--tag is {}, but the model was trained without tags: leave it out", tag_);
  }
}

std::string_view Tagger::tag_for(std::string_view line, std::string_view file, int64_t number) {
  const std::string_view own = leading_tag(line);
  if (of_model_.known.contains(own)) return {};
  const bool is_missing = tag_.empty() && of_model_.is_one_needed() && has_visible_text(line);
  // Where no tag is due, "<b>" is more likely text.
  if (!own.empty() && (is_missing || (own.starts_with(">>") && !of_model_.known.empty()))) {
    if (!std::exchange(has_warned_of_unknown_, true)) {
      log::warn("{}, line {}: the tag {} is unknown to the model, which knows {}", file, number,
                own, known_tags());
    }
  } else if (is_missing && !std::exchange(has_warned_of_missing_, true)) {
    log::warn(
        "{}, line {}: the model needs a tag, and may write any language without one.\n"
        "  Give --tag, or begin each line with one of {}",
        file, number, known_tags());
  }
  return tag_;
}

std::string Tagger::known_tags() const {
  constexpr size_t kMostListed = 12;
  return fmt::format("{}{}", fmt::join(of_model_.known | std::views::take(kMostListed), " "),
                     of_model_.known.size() > kMostListed ? " and more" : "");
}

}  // namespace attend
