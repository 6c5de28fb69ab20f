#include "data/vocabulary/token_texts.h"

#include "core/base/utf8.h"

namespace attend {

TokenTexts::TokenTexts(const Vocabularies& vocabularies, Side side) {
  const Vocabulary& vocabulary = vocabularies[side];
  const std::optional<Segmenter>& segmenter = vocabulary.segmenter();
  const bool has_word_marks = segmenter || vocabulary.has_piece(kWordMark);
  for (TokenId id = 0; id < vocabulary.size(); ++id) {
    std::string& text = texts_.emplace_back(with_spaces_for_word_marks(vocabulary.piece(id)));
    if (id == vocabulary.end_id() || id == vocabulary.unknown_id() ||
        vocabulary.is_language_token(id) || (side == Side::kSource && vocabularies.is_tag(id))) {
      text.clear();
    } else if (const auto byte = segmenter ? segmenter->byte_of(text) : std::nullopt) {
      text = {static_cast<char>(*byte)};
    } else if (!segmenter && text.ends_with("@@")) {
      text.resize(text.size() - 2);
    } else if (!has_word_marks) {
      text += ' ';
    }
  }
}

SpelledSentence TokenTexts::spell(std::span<const TokenId> ids) const {
  SpelledSentence sentence;
  sentence.text.reserve(8 * ids.size());
  sentence.tokens.reserve(ids.size());
  for (const TokenId id : ids) {
    const int64_t begin = std::ssize(sentence.text);
    if (id >= 0 && id < std::ssize(texts_)) sentence.text += texts_[id];  // a shard may be damaged
    sentence.tokens.push_back({begin, std::ssize(sentence.text)});
  }
  return sentence;
}

std::vector<Range> TokenTexts::find_in(std::string_view text, std::span<const TokenId> ids) const {
  constexpr size_t kSlack = 8;  // bytes that may come before a token, such as "@@ "
  constexpr size_t kSlackOfMissedToken = 24;
  std::vector<Range> ranges;
  size_t at = 0;
  size_t slack = kSlack;
  bool has_missed_last = false;
  for (const TokenId id : ids) {
    at = std::min(text.find_first_not_of(kAsciiSpace, at), text.size());
    const std::string_view piece = trimmed(texts_[id]);
    const size_t offset = text.substr(at, slack + piece.size()).find(piece);
    const bool is_missed = offset == std::string_view::npos || texts_[id].empty();
    if (!is_missed) at += offset;
    if (has_missed_last) ranges.back().end = static_cast<int64_t>(at);
    const auto begin = static_cast<int64_t>(at);
    if (!is_missed) at += piece.size();
    ranges.push_back({begin, static_cast<int64_t>(at)});
    has_missed_last = is_missed;
    slack = is_missed || piece.empty() ? slack + (is_missed ? kSlackOfMissedToken : 0) : kSlack;
  }
  if (has_missed_last) ranges.back().end = std::ssize(text);
  return ranges;
}

}  // namespace attend
