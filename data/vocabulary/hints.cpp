#include "data/vocabulary/hints.h"

#include "data/text/word_parts.h"

namespace attend {

std::optional<HintMarks> HintMarks::of(const Vocabularies& vocabularies) {
  const Vocabulary& source = vocabularies.source();
  if (vocabularies.are_separate() || source.is_pre_split() || !source.has_piece("<0x01>"))
    return {};
  HintMarks marks{};
  marks.before_term_ = source.id_of("<0x01>");
  marks.before_translation_ = source.id_of("<0x02>");
  marks.after_translation_ = source.id_of("<0x03>");
  return marks;
}

void HintMarks::encode(std::string_view text, std::span<const Hint> hints, const Append& append,
                       TokenIds& ids) const {
  int64_t done = 0;
  for (const auto& [term, translation] : hints) {
    append(slice(text, {done, term.begin}), ids);
    ids.push_back(before_term_);
    append(slice(text, term), ids);
    ids.push_back(before_translation_);
    append(translation, ids);
    ids.push_back(after_translation_);
    done = term.end;
  }
  append(text.substr(done), ids);
}

std::pair<TokenIds, std::vector<int32_t>> HintMarks::without_hints(
    std::span<const TokenId> ids) const {
  TokenIds plain;
  std::vector<int32_t> places;
  for (bool is_in_translation = false; const TokenId id : ids) {
    is_in_translation |= id == before_translation_;
    if (!is_in_translation && id != before_term_) plain.push_back(id);
    places.push_back(static_cast<int32_t>(std::ssize(plain) - (id == before_term_ ? 0 : 1)));
    is_in_translation &= id != after_translation_;
  }
  // A text may hold the marks' own characters.
  for (int32_t& place : places)
    place = std::max(std::min(place, static_cast<int32_t>(plain.size()) - 1), 0);
  return {plain, places};
}

}  // namespace attend
