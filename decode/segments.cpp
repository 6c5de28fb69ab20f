#include "decode/segments.h"

#include <algorithm>
#include <array>

#include "core/base/utf8.h"
#include "data/text/characters.h"

namespace attend {
namespace {

// A model copes with a sentence somewhat longer than it has seen better than with its two halves.
constexpr int64_t kFewestTokensToCut = 128;

// The end of the occurrence of one of the `marks` that is nearest to the middle of `text`, if that
// is less than `reach` bytes from it.
std::optional<size_t> end_near_middle(std::string_view text,
                                      std::span<const std::string_view> marks, size_t reach) {
  const size_t middle = text.size() / 2;
  for (size_t distance = 0; distance < std::min(reach, middle); ++distance) {
    for (const size_t end : {middle - distance, middle + distance}) {
      const std::string_view before = text.substr(0, end);
      const auto ends_in = [&](std::string_view mark) { return before.ends_with(mark); };
      if (std::ranges::any_of(marks, ends_in) && !ends_in("@@ ")) return end;
    }
  }
  return {};
}

// After a clause if one ends near the middle, or else after a word.
std::optional<size_t> place_to_cut(std::string_view text) {
  constexpr std::array<std::string_view, 11> kClauseEnds{". ", "? ", "! ", "; ", ": ", ", ",
                                                         "。", "；", "，", "、", "، "};
  constexpr std::array<std::string_view, 1> kWordEnd{" "};
  const std::optional<size_t> clause = end_near_middle(text, kClauseEnds, text.size() / 4);
  return clause ? clause : end_near_middle(text, kWordEnd, text.size());
}

}  // namespace

LineCutter::LineCutter(const Vocabularies& vocabularies, const SourceProfile& sources,
                       int64_t longest_input, const SplittingOptions& options)
    : vocabularies_(vocabularies),
      splitter_(options.language, sources),
      translates_letterless_(options.translates_letterless || sources.is_often_letterless),
      most_sentences_(!options.splits_sentences   ? sources.most_sentences
                      : *options.splits_sentences ? 1
                                                  : 0),
      most_tokens_(std::min(kLongestSegment, longest_input)),
      usual_tokens_(most_tokens_) {
  if (most_sentences_ == 0) return;
  // Learned positions bound the output too, which may well be longer than its source.
  const int64_t untrained =
      std::min(sources.longest > 0 ? kFewestTokensToCut : kLongestSegment, longest_input / 2);
  usual_tokens_ = std::min(std::max(sources.longest, untrained), most_tokens_);
}

bool LineCutter::is_for_model(std::string_view text) const {
  return translates_letterless_ ? has_visible_text(text) : has_letters(text);
}

bool LineCutter::add_line(const TaggedText& line, Window& window) {
  window.lines.emplace_back();
  if (!is_for_model(line.text)) {
    if (has_visible_text(line.text)) window.lines.back().emplace_back(as_printable_line(line.text));
    return true;
  }
  return most_sentences_ == 0 ? add_text(line.tag, line.text, window)
                              : add_sentences(line.tag, splitter_.split(line.text), window);
}

bool LineCutter::add_sentences(std::string_view tag, std::span<const std::string_view> sentences,
                               Window& window) const {
  const std::string_view text(sentences.front().begin(), sentences.back().end());
  const auto fits = [&] {
    return std::ssize(vocabularies_.encode(tagged(tag, text), Side::kSource)) <= usual_tokens_;
  };
  if (sentences.size() == 1 || (std::ssize(sentences) <= most_sentences_ && fits())) {
    return add_text(tag, text, window);
  }
  return add_sentences(tag, sentences.first(sentences.size() / 2), window) &&
         add_sentences(tag, sentences.subspan(sentences.size() / 2), window);
}

bool LineCutter::add_text(std::string_view tag, std::string_view text, Window& window) const {
  if (!is_for_model(text)) {
    if (has_visible_text(text)) window.lines.back().emplace_back(trimmed(as_printable_line(text)));
    return true;
  }
  TokenIds tokens = vocabularies_.encode(tagged(tag, text), Side::kSource);
  if (tokens.empty()) tokens = {vocabularies_.source().unknown_id()};  // NFKC drops U+FFFD, for one
  if (std::ssize(tokens) > usual_tokens_) {
    text = trimmed(text);
    // A word of ASCII may be a web address. Others are whole clauses of Chinese or Thai.
    const bool may_cut_word = std::ssize(tokens) > most_tokens_ || !is_ascii(text);
    const size_t cut =
        place_to_cut(text).value_or(may_cut_word ? utf8_prefix(text, text.size() / 2).size() : 0);
    if (cut > 0)
      return add_text(tag, text.substr(0, cut), window) && add_text(tag, text.substr(cut), window);
    if (std::ssize(tokens) > most_tokens_) return false;
  }
  window.lines.back().emplace_back();
  window.segments.push_back(std::move(tokens));
  return true;
}

}  // namespace attend
