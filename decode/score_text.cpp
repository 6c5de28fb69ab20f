#include "decode/score_text.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/errors.h"
#include "data/text/characters.h"
#include "decode/translate_text.h"

namespace attend {
namespace {

class Scoring : public TextTask {
 public:
  Scoring(const Translator& translator, const Vocabulary& vocabulary, ParallelFiles files,
          Tagger tagger, bool by_token)
      : translator_(translator),
        vocabulary_(vocabulary),
        files_(std::move(files)),
        tagger_(std::move(tagger)),
        by_token_(by_token) {}

  const char* activity() const override { return "Scoring"; }

  uint64_t skip(int64_t lines) override {
    InputPosition skipped;
    for (TextPair pair; skipped.lines < lines && next(pair, skipped);) continue;
    return skipped.hash;
  }

  Window read(const InputPosition& begin) override {
    Window window{begin, begin};
    for (TextPair pair; std::ssize(window.segments) < kLinesOfWindow;) {
      window.is_last = !next(pair, window.end);
      if (window.is_last) break;
      const std::string_view tag = tagger_.tag_for(pair.source, files_.source, reader_->line());
      window.segments.push_back(encoded(tagged(tag, pair.source), Side::kSource));
      window.targets.push_back(encoded(pair.target, Side::kTarget));
      window.target_texts.push_back(as_printable_line(pair.target));
    }
    window.fraction_read = reader_->fraction_read();
    return window;
  }

  std::vector<Hypotheses> decode(const Window& window, const BatchControl& control) const override {
    return translator_.score(window.segments, window.targets, control);
  }

  std::string format(const Window& window, std::span<const Hypotheses> results) const override {
    std::string text;
    for (int64_t i = 0; i < std::ssize(results); ++i) {
      const Hypothesis& given = results[i].front();
      text += list_row(window.begin.lines + i + 1, given,
                       by_token_ ? fmt::format("{:.6f}", fmt::join(given.by_token, " "))
                                 : window.target_texts[i]);
    }
    return text;
  }

 private:
  bool next(TextPair& pair, InputPosition& position) {
    if (!reader_) reader_.emplace(files_);
    if (!reader_->next(pair)) return false;
    for (const Side side : kSides) position.add_to_hash(pair[side]);
    position.segments = ++position.lines;
    return true;
  }

  Sentence encoded(std::string_view text, Side side) const {
    const int64_t longest = std::min(kMostTokensOfSentence, translator_.longest_input());
    Sentence tokens = vocabulary_.encode(text, side);
    if (reader_->flaw() == Flaw::kNone && std::ssize(tokens) <= longest) return tokens;
    throw InputError("{}, line {}: {}", files_.name(), reader_->line(),
                     reader_->flaw() != Flaw::kNone
                         ? describe(reader_->flaw())
                         : fmt::format("more than the {} tokens that can be scored", longest));
  }

  const Translator& translator_;
  const Vocabulary& vocabulary_;
  ParallelFiles files_;
  Tagger tagger_;
  bool by_token_;
  std::optional<PairReader> reader_;
};

}  // namespace

std::unique_ptr<TextTask> scoring_task(const Translator& translator, const Vocabulary& vocabulary,
                                       const ParallelFiles& files, const Tagger& tagger,
                                       bool by_token) {
  return std::make_unique<Scoring>(translator, vocabulary, files, tagger, by_token);
}

}  // namespace attend
