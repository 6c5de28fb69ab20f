#include "decode/translate_text.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/log.h"
#include "data/vocabulary/word_list.h"

namespace attend {
namespace {

class Translation : public TextTask {
 public:
  Translation(TextTranslator& translator, SourceText source)
      : translator_(translator), source_(std::move(source)) {}

  const char* activity() const override { return "Translating"; }

  uint64_t skip(int64_t lines) override {
    InputPosition skipped;
    for (std::string line; lines-- > 0 && input().next(line);) skipped.add_to_hash(line);
    return skipped.hash;
  }

  // A few thousand lines. An interactive command takes only what has come, where more would have to
  // be waited for.
  Window read(const InputPosition& begin) override {
    Window window{begin, begin};
    LineExamples with_bad_bytes;
    for (std::string line; !window.is_full();) {
      if (source_.is_interactive && !window.lines.empty() && input().would_wait()) break;
      window.is_last = !input().next(line);
      if (window.is_last) break;
      window.end.add_to_hash(line);
      if (input().flaw() == Flaw::kInvalidUtf8) with_bad_bytes.add(input().lines_read());
      add_line(line, window);
    }
    warn_of_flaw(Flaw::kInvalidUtf8, with_bad_bytes, input().name(), kReadAsReplacement);
    if (begin.lines == 0) check_is_split(window);
    check_has_terms(window);
    window.end.lines = input().lines_read();
    window.end.segments += std::ssize(window.segments);
    window.fraction_read = input().fraction_read();
    return window;
  }

  std::vector<Hypotheses> decode(const Window& window, const BatchControl& control) const override {
    return translator_.decode(window, control);
  }

  std::string format(const Window& window, std::span<const Hypotheses> results) const override {
    std::string text;
    LineExamples cut;
    LineExamples without_term;
    for (int64_t line = window.begin.lines + 1;
         const auto& outputs : translator_.join(window, results)) {
      for (const LineOutput& output : outputs) {
        text += translator_.options().text.n_best_rows ? list_row(line, output) : plain_row(output);
      }
      if (outputs.front().is_cut) cut.add(line);
      if (outputs.front().lacks_term) without_term.add(line);
      ++line;
    }
    if (cut.count > 0) {
      log::warn(
          "{}, {}: {} translation(s) ran into the length limit. If one repeats itself, try "
          "--no-repeat-ngram; if it is cut short, raise --max-length-ratio",
          input_->name(), cut.describe(), cut.count);
    }
    if (without_term.count > 0) {
      log::warn("{}, {}: {} translation(s) lack a term of the glossary", input_->name(),
                without_term.describe(), without_term.count);
    }
    return text;
  }

 private:
  SentenceReader& input() { return input_ ? *input_ : input_.emplace(source_.path, source_.form); }

  void add_line(std::string_view line, Window& window) {
    const std::string& file = input().name();
    const int64_t number = input().lines_read();
    if (input().flaw() == Flaw::kOverlong) {
      throw InputError("{}, line {}: {}: break it into paragraphs", file, number,
                       describe(Flaw::kOverlong));
    }
    translator_.add_line(line, file, number, window);
  }

  // A resumed translation has not seen its earlier lines, and so never warns.
  void check_has_terms(const Window& window) {
    if (window.begin.lines == 0) awaits_term_ = translator_.has_glossary();
    for (const LinePlan& line : window.lines) {
      for (const LinePart& part : line.parts) awaits_term_ &= part.terms.empty();
    }
    if (!awaits_term_ || !window.is_last) return;
    log::warn("{} holds no term of the glossary, whose first column must be the source's language",
              input_->name());
  }

  // Subwords spell nearly any text, so many unknown tokens mean that it was not split into them.
  void check_is_split(const Window& window) const {
    constexpr int64_t kFewestUnknown = 20;
    const Vocabulary& vocabulary = translator_.vocabularies().source();
    if (!vocabulary.is_pre_split()) return;
    int64_t tokens = 0;
    int64_t unknown = 0;
    for (const TokenIds& segment : window.segments) {
      tokens += std::ssize(segment);
      unknown += std::ranges::count(segment, vocabulary.unknown_id());
    }
    if (unknown < kFewestUnknown || 10 * unknown <= tokens || !is_of_subwords(vocabulary)) return;
    translator_.options().guard.refuse(
        "the model takes text that is split into subwords, and does not know {} of the first {} "
        "tokens of {}: split it as the training text was, or import the model with --segmenter",
        unknown, tokens, input_->name());
  }

  TextTranslator& translator_;
  SourceText source_;
  std::optional<SentenceReader> input_;
  bool awaits_term_ = false;  // there is a glossary, and no line so far holds one of its terms
};

}  // namespace

std::unique_ptr<TextTask> translation_task(TextTranslator& translator, const SourceText& input) {
  return std::make_unique<Translation>(translator, input);
}

}  // namespace attend
