#include "decode/score_text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/base/log.h"
#include "data/text/characters.h"
#include "decode/line_output.h"

namespace attend {
namespace {

class Scoring : public TextTask {
 public:
  Scoring(TextTranslator& translator, ParallelFiles files, bool by_token)
      : translator_(translator), files_(std::move(files)), by_token_(by_token) {}

  const char* activity() const override { return "Scoring"; }

  uint64_t skip(int64_t lines) override {
    InputPosition skipped;
    for (TextPair pair; skipped.lines < lines && next(pair, skipped);) continue;
    return skipped.hash;
  }

  Window read(const InputPosition& begin) override {
    Window window{begin, begin};
    LineExamples with_bad_bytes;
    LineExamples too_long;
    for (TextPair pair; std::ssize(window.segments) < kLinesOfWindow;) {
      window.is_last = !next(pair, window.end);
      if (window.is_last) break;
      add_pair(pair, window);
      if (reader_->flaw() == Flaw::kInvalidUtf8) with_bad_bytes.add(reader_->line());
      if (window.is_too_long_to_score.back()) too_long.add(reader_->line());
    }
    warn_of_flaw(Flaw::kInvalidUtf8, with_bad_bytes, files_.name(), kReadAsReplacement);
    if (too_long.count > 0) {
      log::warn("{}, {}: more than the {} tokens that can be scored. {} line(s) get the score -inf",
                files_.name(), too_long.describe(), most_tokens(), too_long.count);
    }
    window.fraction_read = reader_->fraction_read();
    return window;
  }

  std::vector<Hypotheses> decode(const Window& window, const BatchControl& control) const override {
    return translator_.of_tokens().score(window.segments, window.targets, control);
  }

  std::string format(const Window& window, std::span<const Hypotheses> results) const override {
    std::string text;
    for (int64_t i = 0; i < std::ssize(results); ++i) {
      Hypothesis given = results[i].front();
      if (window.is_too_long_to_score[i]) given = {{}, -INFINITY, -INFINITY, {-INFINITY}};
      text += list_row(window.begin.lines + i + 1,
                       {by_token_ ? fmt::format("{:.6f}", fmt::join(given.by_token, " "))
                                  : window.target_texts[i],
                        given.score, given.log_probability});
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

  int64_t most_tokens() const {
    return std::min(kMostTokensOfSentence, translator_.of_tokens().longest_input());
  }

  void add_pair(const TextPair& pair, Window& window) {
    const auto [tag, text] =
        translator_.tagger().split(pair.source, files_.source, reader_->line());
    TokenIds source = translator_.vocabularies().encode(tagged(tag, text), Side::kSource);
    TokenIds target = translator_.encode_output(pair.target);
    const bool is_too_long = reader_->flaw() == Flaw::kOverlong ||
                             std::max(std::ssize(source), std::ssize(target)) > most_tokens();
    window.is_too_long_to_score.push_back(is_too_long);
    window.segments.push_back(is_too_long ? TokenIds() : std::move(source));
    window.targets.push_back(is_too_long ? TokenIds() : std::move(target));
    window.target_texts.push_back(as_printable_line(pair.target));
  }

  TextTranslator& translator_;
  ParallelFiles files_;
  bool by_token_;
  std::optional<PairReader> reader_;
};

}  // namespace

std::unique_ptr<TextTask> scoring_task(TextTranslator& translator, const ParallelFiles& files,
                                       bool by_token) {
  return std::make_unique<Scoring>(translator, files, by_token);
}

}  // namespace attend
