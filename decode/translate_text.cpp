#include "decode/translate_text.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/arithmetic.h"
#include "core/base/errors.h"
#include "core/base/log.h"
#include "core/base/progress.h"
#include "data/vocabulary/word_list.h"

namespace attend {
namespace {

constexpr int64_t kLinesAtOnce = 10'000;
constexpr int64_t kMostTokensOfLine = 8 * kLongestSegment;

struct Window {
  std::vector<Sentence> segments;
  std::vector<int64_t> segments_of_line;
  std::optional<int64_t> first_broken_line;
  bool is_last = false;
};

Window read_window(SentenceReader& input, const Vocabulary& vocabulary, int64_t longest) {
  Window window;
  for (std::string line; std::ssize(window.segments_of_line) < kLinesAtOnce;) {
    if (!window.segments_of_line.empty() && input.would_wait()) break;
    window.is_last = !input.next(line);
    if (window.is_last) break;
    Sentence tokens = vocabulary.encode(line, Side::kSource);
    if (input.flaw() == Flaw::kInvalidUtf8 && !window.first_broken_line) {
      window.first_broken_line = input.lines_read();
    }
    if (std::ssize(tokens) > kMostTokensOfLine || input.flaw() == Flaw::kOverlong) {
      tokens.resize(std::min(std::ssize(tokens), kMostTokensOfLine));
      log::warn("{}, line {}: only its first {} tokens are translated: split it into sentences",
                input.name(), input.lines_read(), tokens.size());
    }
    const bool repeats_tag = std::ssize(tokens) > longest && vocabulary.is_language_tag(tokens[0]);
    const int64_t segments =
        ceil_div(std::ssize(tokens), repeats_tag ? std::max<int64_t>(longest - 1, 1) : longest);
    if (segments > 1) {
      log::warn(
          "{}, line {}: {} tokens are more than the {} of a sentence, so it is translated in {} "
          "segments",
          input.name(), input.lines_read(), tokens.size(), longest, segments);
    }
    for (int64_t i = 0; i < segments; ++i) {
      const auto [begin, end] = share_of(std::ssize(tokens), i, segments);
      Sentence& segment =
          window.segments.emplace_back(tokens.begin() + begin, tokens.begin() + end);
      if (i > 0 && repeats_tag) segment.insert(segment.begin(), tokens[0]);
    }
    window.segments_of_line.push_back(segments);
  }
  if (window.first_broken_line) {
    log::warn("{}, line {}: {}", input.name(), *window.first_broken_line,
              describe(Flaw::kInvalidUtf8));
  }
  return window;
}

std::string list_row(int64_t line, const Hypothesis& scores, std::string_view text) {
  return fmt::format("{}\t{:.4f}\t{:.4f}\t{}\n", line, scores.score, scores.log_probability, text);
}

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
      text += (&segment == segments.data() ? "" : " ") +
              (options.joins_subwords ? join_subwords(part) : part);
      sums.log_probability += segment[n].log_probability;
      sums.score += segment[n].score;
    }
    output += options.n_best_rows ? list_row(line, sums, text) : text + "\n";
  }
  return output;
}

}  // namespace

void translate_text(const Translator& translator, const Vocabulary& vocabulary,
                    SentenceReader& input, const TextOptions& options, const WriteText& write) {
  Progress progress("Translating");
  int64_t earlier_segments = 0;
  for (Window window; !window.is_last; earlier_segments += std::ssize(window.segments)) {
    int64_t line = input.lines_read();
    window = read_window(input, vocabulary, std::min(kLongestSegment, translator.longest_input()));
    const auto show = [&](int64_t segments) {
      const int64_t done =
          line + std::ssize(window.segments_of_line) * segments / std::ssize(window.segments);
      progress.update(
          fmt::format("{} lines", done),
          window.is_last ? std::optional(1.0 * done / input.lines_read()) : std::nullopt);
    };
    const std::vector<Hypotheses> results =
        options.sampling
            ? translator.sample(window.segments, earlier_segments, *options.sampling, show)
            : translator.n_best(window.segments, show);

    std::string text;
    for (std::span left(results); const int64_t segments : window.segments_of_line) {
      text += output_for(++line, left.first(segments), vocabulary, options);
      left = left.subspan(segments);
    }
    log::show_status_line("");
    write(text);
  }
}

void score_text(const Translator& translator, const Vocabulary& vocabulary,
                const ParallelFiles& files, bool by_token, const WriteText& write) {
  const int64_t longest = std::min(kMostTokensOfLine, translator.longest_input());
  Progress progress("Scoring");
  PairReader reader(files);
  for (int64_t line = 0, count = kLinesAtOnce; count == kLinesAtOnce;) {
    BothSides<std::vector<Sentence>> ids;
    std::vector<std::string> targets;
    for (TextPair pair; std::ssize(targets) < kLinesAtOnce && reader.next(pair);) {
      for (const Side side : kSides) {
        ids[side].push_back(vocabulary.encode(pair[side], side));
        if (reader.flaw() == Flaw::kNone && std::ssize(ids[side].back()) <= longest) continue;
        throw InputError("{}, line {}: {}", files.name(), reader.pairs_read(),
                         reader.flaw() != Flaw::kNone
                             ? describe(reader.flaw())
                             : fmt::format("more than the {} tokens that can be scored", longest));
      }
      targets.push_back(pair.target);
    }
    count = std::ssize(targets);
    const auto show = [&](int64_t done) { progress.update(fmt::format("{} lines", line + done)); };
    const std::vector<Hypotheses> scores = translator.score(ids.source, ids.target, show);
    std::string text;
    for (int64_t i = 0; i < count; ++i) {
      const Hypothesis& given = scores[i].front();
      text +=
          list_row(++line, given,
                   by_token ? fmt::format("{:.6f}", fmt::join(given.by_token, " ")) : targets[i]);
    }
    write(text);
  }
}

}  // namespace attend
