#include "decode/segments.h"

#include <algorithm>

#include "core/base/arithmetic.h"
#include "core/base/log.h"
#include "data/text/characters.h"

namespace attend {

SegmentReader::SegmentReader(SentenceReader& input, const Vocabulary& vocabulary, int64_t longest,
                             const SplittingOptions& options, Tagger tagger)
    : input_(input),
      vocabulary_(vocabulary),
      longest_(longest),
      splits_sentences_(options.splits_sentences),
      splitter_(options.language),
      tagger_(std::move(tagger)) {}

Window SegmentReader::next(const InputPosition& begin, bool waits) {
  Window window{begin, begin};
  std::optional<int64_t> first_broken_line;
  const auto has_room = [&] {
    return std::max(std::ssize(window.segments_of_line), std::ssize(window.segments)) <
           kLinesOfWindow;
  };
  for (std::string line; has_room();) {
    if (!waits && !window.segments_of_line.empty() && input_.would_wait()) break;
    window.is_last = !input_.next(line);
    if (window.is_last) break;
    window.end.add_to_hash(line);
    if (input_.flaw() == Flaw::kInvalidUtf8 && !first_broken_line) {
      first_broken_line = input_.lines_read();
    }
    if (input_.flaw() == Flaw::kOverlong) {
      log::warn("{}, line {}: {}, and the rest of it is left out", input_.name(),
                input_.lines_read(), describe(Flaw::kOverlong));
    }
    if (!splits_sentences_ && !paragraphs_.are_warned_of) watch_for_paragraphs(line);
    const int64_t before = std::ssize(window.segments);
    for (Sentence& tokens : encode_sentences(line)) {
      add_segments(std::move(tokens), window.segments);
    }
    window.segments_of_line.push_back(std::ssize(window.segments) - before);
  }
  if (first_broken_line) {
    log::warn("{}, line {}: {}", input_.name(), *first_broken_line, describe(Flaw::kInvalidUtf8));
  }
  warn_of_paragraphs();
  window.end.lines = input_.lines_read();
  window.end.segments += std::ssize(window.segments);
  window.fraction_read = input_.fraction_read();
  return window;
}

std::vector<Sentence> SegmentReader::encode_sentences(std::string_view line) {
  const std::string_view tag = tagger_.tag_for(line, input_.name(), input_.lines_read());
  std::vector<Sentence> sentences;
  for (const std::string_view text :
       splits_sentences_ ? splitter_.split(line) : std::vector{line}) {
    if (!has_visible_text(text)) continue;
    Sentence tokens = vocabulary_.encode(tagged(tag, text), Side::kSource);
    if (tokens.empty()) tokens = {vocabulary_.unknown_id()};  // NFKC drops U+FFFD, for one
    if (tag.empty() && !sentences.empty() && vocabulary_.is_tag(sentences[0][0])) {
      tokens.insert(tokens.begin(), sentences[0][0]);
    }
    sentences.push_back(std::move(tokens));
  }
  return sentences;
}

void SegmentReader::add_segments(Sentence tokens, std::vector<Sentence>& segments) const {
  if (std::ssize(tokens) > kMostTokensOfSentence) {
    tokens.resize(kMostTokensOfSentence);
    log::warn("{}, line {}: only {} first {} tokens are translated: split it into sentences",
              input_.name(), input_.lines_read(), splits_sentences_ ? "a sentence's" : "its",
              tokens.size());
  }
  const bool repeats_tag = std::ssize(tokens) > longest_ && vocabulary_.is_tag(tokens[0]);
  const int64_t count =
      ceil_div(std::ssize(tokens), repeats_tag ? std::max<int64_t>(longest_ - 1, 1) : longest_);
  if (count > 1) {
    log::warn(
        "{}, line {}: {} tokens are more than the {} of a sentence, so it is translated in {} "
        "segments",
        input_.name(), input_.lines_read(), tokens.size(), longest_, count);
  }
  for (int64_t i = 0; i < count; ++i) {
    const auto [begin, end] = share_of(std::ssize(tokens), i, count);
    Sentence& segment = segments.emplace_back(tokens.begin() + begin, tokens.begin() + end);
    if (i > 0 && repeats_tag) segment.insert(segment.begin(), tokens[0]);
  }
}

void SegmentReader::watch_for_paragraphs(std::string_view line) {
  const size_t sentences = splitter_.split(line).size();
  if (sentences < 2) return;
  if (paragraphs_.count++ == 0) paragraphs_.first_line = input_.lines_read();
  paragraphs_.most_sentences = std::max(paragraphs_.most_sentences, sentences);
}

// Any corpus of sentences has a few lines with two or three, and so had the model's.
void SegmentReader::warn_of_paragraphs() {
  const bool are_many =
      10 * paragraphs_.count > input_.lines_read() || paragraphs_.most_sentences >= 4;
  if (!are_many || std::exchange(paragraphs_.are_warned_of, true)) return;
  log::warn(
      "{}, line {}: several sentences on a line, as on {} of the first {}. A model that was "
      "trained on single sentences leaves some out: add --split-sentences",
      input_.name(), paragraphs_.first_line, paragraphs_.count, input_.lines_read());
}

}  // namespace attend
