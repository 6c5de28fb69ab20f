#include "decode/line_finisher.h"

#include <fmt/ranges.h>

#include "core/base/utf8.h"
#include "data/align/links.h"
#include "data/text/characters.h"
#include "data/verbatim/restore/invented_spans.h"
#include "data/verbatim/restore/place_elements.h"
#include "data/verbatim/restore/stand_ins.h"
#include "data/vocabulary/recase.h"
#include "data/vocabulary/word_list.h"

namespace attend {
namespace {

// Turkish and Azeri, which are known by their dotless ı, write i as İ. Greek drops its accents, and
// its rule changes no other script.
const char* language_of_capitals(const Vocabulary& target) {
  const auto has_dotless_i = [](const std::string& piece) { return piece.find("ı") != piece.npos; };
  return 100 * std::ranges::count_if(target.pieces(), has_dotless_i) > target.size() ? "tr" : "el";
}

// `bytes` pairs a byte of the line with a byte of its translation.
std::string pharaoh_links(std::span<const BothSides<int64_t>> bytes,
                          const BothSides<std::string_view>& text, WordBreaks breaks) {
  const PairParts parts = parts_of_pair(text, breaks);
  Links links;
  for (const auto& [source, target] : bytes) {
    const Link link{static_cast<int32_t>(part_at(parts.source, source)),
                    static_cast<int32_t>(part_at(parts.target, target))};
    if (link.source < std::ssize(parts.source) && link.target < std::ssize(parts.target))
      links.push_back(link);
  }
  return to_pharaoh(links_of_words(links, parts));
}

// The first byte of the word's first letter or digit, since a mark inside a word gets no link.
int64_t offset_of_letters(std::string_view word) {
  const std::vector<WordPart> parts = word_parts(word);
  const auto found = std::ranges::find(parts, WordPart::Kind::kLetters, &WordPart::kind);
  return found == parts.end() ? 0 : found->bytes.begin;
}

}  // namespace

LineFinisher::LineFinisher(const Vocabularies& vocabularies, TextOptions options,
                           std::string prefix)
    : vocabularies_(vocabularies),
      options_(std::move(options)),
      prefix_(std::move(prefix)),
      control_tokens_(fmt::to_string(fmt::join(vocabularies.target().control_tokens(), " "))),
      language_of_capitals_(language_of_capitals(vocabularies.target())),
      hint_marks_(HintMarks::of(vocabularies)) {}

void LineFinisher::finish(const LinePlan& plan, std::span<const SegmentResult> results,
                          LineOutput& output) const {
  const MarkedLine& marked = plan.marked;
  const bool is_done =
      marked.origins.empty() && marked.after.empty() && !options_.prints_alignments &&
      std::ranges::none_of(plan.parts,
                           [&](const auto& part) { return needs_capitals(plan, part); }) &&
      !(options_.protects && has_invented_spans(output.text, marked.plain, marked));
  if (is_done) return;

  std::string text;
  std::vector<BothSides<int64_t>> linked_bytes;
  for (size_t run = 0, next = 0; run < marked.runs.size(); ++run) {
    OutputWords words;
    for (; next < plan.parts.size() && plan.parts[next].run == run; ++next) {
      OutputWords own = restored_words(plan, plan.parts[next], results[next], output.choices[next]);
      if (!own.empty() && !words.empty())
        own.front().gap = gap_after(words.back().text, vocabularies_.target(), options_);
      std::ranges::move(own, std::back_inserter(words));
    }
    text += marked.runs[run].before;
    const std::vector<int64_t> beginnings =
        write_with_elements(words, marked.runs[run], marked, text);
    for (size_t i = 0; options_.prints_alignments && i < words.size(); ++i) {
      if (words[i].sources.empty()) continue;
      const Range source =
          std::ranges::max(words[i].sources, {}, &OutputWord::Source::weight).bytes;
      const int64_t offset = words[i].is_verbatim ? offset_of_letters(words[i].text) : 0;
      linked_bytes.push_back(
          {plan.text_offset + marked.byte_in_line(source.begin) + offset, beginnings[i] + offset});
    }
  }
  output.text = std::move(text += marked.after);
  if (options_.prints_alignments)
    output.links =
        pharaoh_links(linked_bytes, {plan.line, output.text}, word_breaks_of(vocabularies_));
}

// With the originals of the part's stand-ins, and without what the model has invented.
OutputWords LineFinisher::restored_words(const LinePlan& plan, const LinePart& part,
                                         const SegmentResult& result, int32_t choice) const {
  const MarkedLine& marked = plan.marked;
  OutputWords words;
  if (part.copied) {
    words =
        words_of(options_.joins_subwords ? join_subwords(*part.copied) : *part.copied, part.bytes);
    link_to_themselves(words, marked.plain);
  } else {
    words = translated_words(plan, part, result.source, result.hypotheses[choice]);
  }
  restore_stand_ins(words, part.bytes, marked);
  if (part.copied || !options_.protects) return words;
  const std::string_view text = slice(marked.plain, part.bytes);
  const std::string with_hints = text_of(result.source, vocabularies_.source(), options_);
  drop_invented_spans(words,
                      fmt::format("{} {} {} {}", prefix_, text, with_hints,
                                  marked.origins.empty() ? control_tokens_ : ""),
                      marked);
  return words.empty() ? words_of(trimmed(as_printable_line(text)), part.bytes) : words;
}

bool LineFinisher::needs_capitals(const LinePlan& plan, const LinePart& part) const {
  // A prefix must stay as it is given.
  return !part.recased.empty() && prefix_.empty() &&
         is_in_capitals(slice(plan.marked.plain, part.bytes));
}

OutputWords LineFinisher::translated_words(const LinePlan& plan, const LinePart& part,
                                           std::span<const TokenId> source,
                                           const Hypothesis& hypothesis) const {
  const std::string_view plain = plan.marked.plain;
  const std::string translation = text_of(hypothesis.tokens, vocabularies_.target(), options_);
  OutputWords words = words_of(translation, part.bytes);
  if (!hypothesis.links.empty()) {
    link_by_attention(
        words, plain, translation,
        {bytes_of_source(part.recased.empty() ? slice(plain, part.bytes) : part.recased, source),
         texts().target.find_in(translation, hypothesis.tokens)},
        hypothesis.links);
  }
  if (needs_capitals(plan, part)) {
    for (OutputWord& word : words) word.text = upper_case(word.text, language_of_capitals_);
  }
  return words;
}

// A hint's tokens count as its term's.
std::vector<Range> LineFinisher::bytes_of_source(std::string_view text,
                                                 std::span<const TokenId> source) const {
  if (!hint_marks_) return texts().source.find_in(text, source);
  const auto [plain, places] = hint_marks_->without_hints(source);
  const std::vector<Range> of_plain = texts().source.find_in(text, plain);
  std::vector<Range> bytes;
  for (const int32_t place : places) bytes.push_back(of_plain.empty() ? Range() : of_plain[place]);
  return bytes;
}

const BothSides<TokenTexts>& LineFinisher::texts() const {
  return texts_ ? *texts_ : texts_.emplace(token_texts_of(vocabularies_));
}

}  // namespace attend
