#include "decode/segments.h"

#include <algorithm>
#include <array>

#include "core/base/utf8.h"
#include "data/text/characters.h"
#include "data/text/word_parts.h"
#include "data/vocabulary/recase.h"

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

// Between two characters, and not inside a stand-in such as {0} or 37.
size_t middle_of_word(std::string_view word) {
  constexpr size_t kLongestStandIn = 4;
  const std::string_view half = utf8_prefix(word, word.size() / 2);
  const size_t before_number = half.find_last_not_of("{0123456789") + 1;  // npos + 1 is 0
  return before_number > 0 && half.size() - before_number <= kLongestStandIn ? before_number
                                                                             : half.size();
}

}  // namespace

LineCutter::LineCutter(const Vocabularies& vocabularies, const SourceProfile& sources,
                       int64_t longest_input, const TextOptions& options)
    : vocabularies_(vocabularies),
      splitter_(options.splitting.language, sources),
      recases_(options.protects),
      wants_one_hypothesis_(!options.sampling && !options.n_best_rows),
      translates_letterless_(options.splitting.translates_letterless ||
                             sources.is_often_letterless),
      most_sentences_(!options.splitting.splits_sentences   ? sources.most_sentences
                      : *options.splitting.splits_sentences ? 1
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

bool LineCutter::cut_last_line(std::string_view tag, Window& window) {
  const MarkedLine& marked = window.lines.back().marked;
  for (run_ = 0; run_ < marked.runs.size(); ++run_) {
    const std::string_view text = slice(marked.plain, marked.runs[run_].bytes);
    if (!is_for_model(text)) {
      if (has_visible_text(text)) add_part(text, as_printable_line(text), window);
    } else if (!(most_sentences_ == 0 ? add_text(tag, text, window)
                                      : add_sentences(tag, splitter_.split(text), window))) {
      return false;
    }
  }
  return true;
}

// `text` is a view into the line's plain text.
LinePart& LineCutter::add_part(std::string_view text, std::optional<std::string> copied,
                               Window& window) const {
  LinePlan& plan = window.lines.back();
  const int64_t begin = text.data() - plan.marked.plain.data();
  return plan.parts.emplace_back(Range{begin, begin + std::ssize(text)}, run_, std::move(copied));
}

// `tokens` are those of `recased`. Hints that would not fit the model are left out.
void LineCutter::add_segments(std::string_view tag, std::string_view text, std::string recased,
                              TokenIds tokens, Window& window) const {
  LinePart& part = add_part(text, {}, window);
  const size_t first = window.segments.size();
  window.segments.push_back(std::move(tokens));
  const std::vector<Hint> hints = hints_ ? hints_->first.hints_for(text) : std::vector<Hint>();
  if (hints_ && !hints.empty()) {
    const auto append = [&](std::string_view plain, TokenIds& ids) {
      std::ranges::copy(vocabularies_.source().encode(plain), std::back_inserter(ids));
    };
    TokenIds hinted = vocabularies_.encode(tag, Side::kSource);
    hints_->second.encode(recased, hints, append, hinted);
    if (std::ssize(hinted) <= most_tokens_) {
      if (!wants_one_hypothesis_) window.segments.pop_back();
      window.segments.push_back(std::move(hinted));
      for (const Hint& hint : hints) part.terms.push_back(hint.translation);
    }
  }
  part.segments = window.segments.size() - first;
  if (recased != text) part.recased = std::move(recased);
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
    // Putting markup back takes time quadratic in a part's length.
    constexpr size_t kLongestCopy = 2048;
    if (const size_t cut = text.find(' ', text.size() / 2);
        text.size() > kLongestCopy && cut < text.size() - 1 &&
        !window.lines.back().marked.origins.empty()) {
      return add_text(tag, text.substr(0, cut), window) && add_text(tag, text.substr(cut), window);
    }
    if (has_visible_text(text))
      add_part(text, std::string(trimmed(as_printable_line(text))), window);
    return true;
  }
  std::string recased = recases_ ? in_usual_case(text, vocabularies_.source()) : std::string(text);
  TokenIds tokens = vocabularies_.encode(tagged(tag, recased), Side::kSource);
  if (tokens.empty()) tokens = {vocabularies_.source().unknown_id()};  // NFKC drops U+FFFD, for one
  if (std::ssize(tokens) > usual_tokens_) {
    const std::string_view whole = trimmed(text);
    // A word of ASCII may be a web address. Others are whole clauses of Chinese or Thai.
    const bool may_cut_word = std::ssize(tokens) > most_tokens_ || !is_ascii(whole);
    const size_t cut = place_to_cut(whole).value_or(may_cut_word ? middle_of_word(whole) : 0);
    if (cut > 0)
      return add_text(tag, whole.substr(0, cut), window) &&
             add_text(tag, whole.substr(cut), window);
    if (std::ssize(tokens) > most_tokens_) return false;
  }
  add_segments(tag, text, std::move(recased), std::move(tokens), window);
  return true;
}

}  // namespace attend
