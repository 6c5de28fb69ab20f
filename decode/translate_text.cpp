#include "decode/translate_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/log.h"
#include "data/text/characters.h"
#include "data/vocabulary/word_list.h"

namespace attend {
namespace {

// The n-th hypothesis of a line is the n-th of each of its segments.
std::string output_for(int64_t line, std::span<const Hypotheses> segments,
                       const Vocabulary& vocabulary, const TextOptions& options) {
  size_t count = segments.empty() || !options.n_best_rows ? 1 : SIZE_MAX;
  for (const Hypotheses& segment : segments) count = std::min(count, segment.size());
  std::string output;
  for (size_t n = 0; n < count; ++n) {
    Hypothesis sums;
    std::string text;
    for (const Hypotheses& segment : segments) {
      const std::string part = vocabulary.decode(segment[n].tokens);
      if (vocabulary.is_pre_split() && !options.joins_subwords && !text.empty()) {
        text += ' ' + part;  // its tokens stay apart in any script
      } else {
        append_sentence(options.joins_subwords ? join_subwords(part) : part, text);
      }
      sums.log_probability += segment[n].log_probability;
      sums.score += segment[n].score;
    }
    output += options.n_best_rows ? list_row(line, sums, text) : text + "\n";
  }
  return output;
}

void warn_of_cuts(const std::string& file, const Window& window,
                  std::span<const Hypotheses> results) {
  const auto is_cut = [](const Hypotheses& found) { return found.front().is_cut; };
  std::vector<int64_t> lines;
  for (int64_t line = window.begin.lines + 1; const int64_t segments : window.segments_of_line) {
    if (std::ranges::any_of(results.first(segments), is_cut)) lines.push_back(line);
    results = results.subspan(segments);
    ++line;
  }
  if (lines.empty()) return;
  log::warn(
      "{}, line {}: the translation ran into the length limit{}. If it is cut short, raise "
      "--max-length-ratio; if it repeats itself, try --no-repeat-ngram",
      file, lines.front(),
      lines.size() > 1 ? fmt::format(", like {} more up to line {}", lines.size() - 1, lines.back())
                       : "");
}

class Translation : public TextTask {
 public:
  Translation(const Translator& translator, const Vocabulary& vocabulary, std::string path,
              Tagger tagger, TextOptions options)
      : translator_(translator),
        vocabulary_(vocabulary),
        path_(std::move(path)),
        tagger_(std::move(tagger)),
        options_(std::move(options)) {}

  const char* activity() const override { return "Translating"; }

  uint64_t skip(int64_t lines) override {
    InputPosition skipped;
    for (std::string line; lines-- > 0 && input().next(line);) skipped.add_to_hash(line);
    return skipped.hash;
  }

  Window read(const InputPosition& begin) override {
    if (!reader_) {
      reader_.emplace(input(), vocabulary_, std::min(kLongestSegment, translator_.longest_input()),
                      options_.splitting, tagger_);
    }
    return reader_->next(begin, /*waits=*/!options_.is_interactive);
  }

  std::vector<Hypotheses> decode(const Window& window, const BatchControl& control) const override {
    return options_.sampling ? translator_.sample(window.segments, window.begin.segments,
                                                  *options_.sampling, control)
                             : translator_.n_best(window.segments, control);
  }

  std::string format(const Window& window, std::span<const Hypotheses> results) const override {
    warn_of_cuts(input_->name(), window, results);
    std::string text;
    for (int64_t line = window.begin.lines; const int64_t segments : window.segments_of_line) {
      text += output_for(++line, results.first(segments), vocabulary_, options_);
      results = results.subspan(segments);
    }
    return text;
  }

 private:
  SentenceReader& input() { return input_ ? *input_ : input_.emplace(path_); }

  const Translator& translator_;
  const Vocabulary& vocabulary_;
  std::string path_;
  Tagger tagger_;
  TextOptions options_;
  std::optional<SentenceReader> input_;
  std::optional<SegmentReader> reader_;
};

}  // namespace

std::string list_row(int64_t line, const Hypothesis& scores, std::string_view text) {
  return fmt::format("{}\t{:.4f}\t{:.4f}\t{}\n", line, scores.score, scores.log_probability, text);
}

std::unique_ptr<TextTask> translation_task(const Translator& translator,
                                           const Vocabulary& vocabulary, const std::string& input,
                                           const Tagger& tagger, const TextOptions& options) {
  return std::make_unique<Translation>(translator, vocabulary, input, tagger, options);
}

}  // namespace attend
