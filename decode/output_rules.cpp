#include "decode/output_rules.h"

#include <ATen/ops/tensor.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cmath>

#include "core/device/host_copy.h"
#include "data/text/characters.h"
#include "data/vocabulary/nfc_rules.h"
#include "data/vocabulary/word_list.h"

namespace attend {
namespace {

// What the bytes of at most one character come to.
struct Spelling {
  std::optional<char32_t> character;
  bool may_go_on = false;  // they are only the start of one

  explicit Spelling(std::string_view bytes) {
    int32_t valid_bytes = 0;
    UChar32 found = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): within ICU's macro
    U8_NEXT(bytes.data(), valid_bytes, static_cast<int32_t>(bytes.size()), found);
    if (found >= 0) character = found;
    may_go_on = found < 0 && valid_bytes == std::ssize(bytes) && U8_IS_LEAD(bytes.front());
  }
};

// N-grams are made of units: pieces, and characters that are spelled in bytes. Were each byte one,
// a trigram would be a single letter of Hindi.
int32_t unit_of(char32_t character) {
  return -1 - static_cast<int32_t>(character);
}

std::vector<int32_t> repeating_units(std::span<const int32_t> units, int64_t order) {
  std::vector<int32_t> repeats;
  for (int64_t begin = 0; begin + order <= std::ssize(units); ++begin) {
    if (std::ranges::equal(units.subspan(begin, order - 1), units.last(order - 1))) {
      repeats.push_back(units[begin + order - 1]);
    }
  }
  return repeats;
}

// The marks of subwords do not count, since joining them leaves nothing.
bool is_visible_piece(std::string_view piece) {
  while (piece.starts_with(kWordMark)) piece.remove_prefix(kWordMark.size());
  return piece != "@@" && has_visible_text(piece);
}

}  // namespace

OutputRules::OutputRules(const Vocabularies& vocabularies, OutputBans bans,
                         std::span<const TokenId> masked)
    : vocabulary_(vocabularies.target()),
      kinds_(vocabulary_.size()),
      end_id_(vocabulary_.end_id()),
      repeated_ngram_(bans.repeated_ngram) {
  const std::optional<Segmenter>& segmenter = vocabulary_.segmenter();
  escapes_word_marks_ = segmenter && segmenter->keeps_word_marks();
  for (TokenId token = 0; token < vocabulary_.size(); ++token) {
    const std::string& piece = vocabulary_.piece(token);
    if (const auto byte = segmenter ? segmenter->byte_of(piece) : std::nullopt) {
      kinds_[token] = *byte;
    } else {
      const bool is_silent = segmenter && segmenter->is_control(piece);
      kinds_[token] = !is_silent && is_visible_piece(piece) ? kVisible : kInvisible;
    }
    if (vocabularies.has_tags() && vocabularies.is_tag(vocabularies.source().id_of(piece)))
      kinds_[token] = kBanned;
  }
  for (const TokenId token : masked) kinds_[token] = kBanned;
  if (bans.unknown) kinds_[vocabulary_.unknown_id()] = kBanned;
  kinds_[end_id_] = kEnd;
}

OutputRules::Next OutputRules::after(std::span<const TokenId> tokens,
                                     const OutputRequest& request) const {
  Next next(*this, request.length_limit - std::ssize(tokens));
  next.columns_ = request.columns;
  if (tokens.size() < request.prefix.size()) next.forced_ = request.prefix[tokens.size()];
  std::vector<int32_t> units;
  for (const TokenId token : tokens) {
    int32_t unit = token;
    if (kinds_[token] >= 0) {
      const Spelling spelling(next.unfinished_ += static_cast<char>(kinds_[token]));
      if (!spelling.character) continue;
      next.unfinished_.clear();
      next.has_text_ = next.has_text_ || is_visible(*spelling.character);
      unit = unit_of(*spelling.character);
    }
    next.has_text_ = next.has_text_ || kinds_[token] == kVisible;
    if (repeated_ngram_ > 0) units.push_back(unit);
  }
  if (repeated_ngram_ > 0) next.repeats_ = repeating_units(units, repeated_ngram_);
  return next;
}

void OutputRules::drop_unfinished_character(TokenIds& tokens) const {
  tokens.resize(tokens.size() - after(tokens, {}).unfinished_.size());
}

TokenIds OutputRules::continuation_bytes() const {
  TokenIds tokens;
  for (TokenId token = 0; token < std::ssize(kinds_); ++token) {
    if (kinds_[token] >= 0 && U8_IS_TRAIL(kinds_[token])) tokens.push_back(token);
  }
  return tokens;
}

std::string OutputRules::text_of(TokenIds tokens) const {
  drop_unfinished_character(tokens);
  return in_whole_words(vocabulary_.decode(tokens), vocabulary_);
}

bool OutputRules::Next::allows(TokenId token) const {
  if (token == kNoToken) return false;
  const int16_t kind = rules_->kinds_[token];
  if (must_end()) return kind == kEnd;
  if (forced_ != kNoToken) return token == forced_;
  if (!unfinished_.empty()) return kind >= 0 && allows_byte(static_cast<char>(kind));
  if (kind == kEnd || kind == kBanned) return kind == kEnd && has_text_;
  const bool is_last_chance_for_text = !has_text_ && room_ <= U8_MAX_LENGTH;
  if (is_last_chance_for_text && kind != kVisible) return false;
  return kind >= 0 ? allows_byte(static_cast<char>(kind))
                   : std::ranges::find(repeats_, token) == repeats_.end();
}

bool OutputRules::Next::allows_byte(char byte) const {
  const Spelling spelling(unfinished_ + byte);
  if (!spelling.character) return spelling.may_go_on;
  const char32_t character = *spelling.character;
  const bool is_printable = (!is_control(character) && !is_plain_space(character)) ||
                            (character == kEscapedWordMark && rules_->escapes_word_marks_);
  return is_printable && std::ranges::find(repeats_, unit_of(character)) == repeats_.end();
}

at::Tensor allowed_log_probabilities(const at::Tensor& logits, const std::vector<int64_t>& rows,
                                     std::span<const OutputRules::Next> next) {
  const at::Tensor chosen = logits.index_select(0, to_device(at::tensor(rows), logits.device()));
  at::Tensor all = to_host({chosen.log_softmax(1, at::kFloat)}).front();
  const int64_t columns = all.size(1);
  for (float* values = all.data_ptr<float>(); const int64_t row : rows) {
    const float of_end = values[next[row].end_column()];
    int64_t forbidden = 0;
    for (int64_t column = 0; column < columns; ++column) {
      if (next[row].allows(next[row].token_in(column))) continue;
      values[column] = -INFINITY;
      ++forbidden;
    }
    if (forbidden == columns) values[next[row].end_column()] = of_end;
    values += columns;
  }
  return all;
}

}  // namespace attend
