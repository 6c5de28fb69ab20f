#include "decode/translate_text.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/log.h"
#include "core/base/progress.h"
#include "data/text/characters.h"
#include "data/vocabulary/word_list.h"

namespace attend {
namespace {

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
  for (int64_t line = window.first_line; const int64_t segments : window.segments_of_line) {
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

}  // namespace

void translate_text(const Translator& translator, const Vocabulary& vocabulary,
                    SentenceReader& input, const TextOptions& options, const WriteText& write) {
  Progress progress("Translating");
  SegmentReader reader(input, vocabulary, std::min(kLongestSegment, translator.longest_input()),
                       options.splitting);
  int64_t earlier_segments = 0;
  for (Window window; !window.is_last; earlier_segments += std::ssize(window.segments)) {
    int64_t line = input.lines_read();
    window = reader.next();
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
    warn_of_cuts(input.name(), window, results);
    log::show_status_line("");
    write(text);
  }
}

void score_text(const Translator& translator, const Vocabulary& vocabulary,
                const ParallelFiles& files, bool by_token, const WriteText& write) {
  const int64_t longest = std::min(kMostTokensOfSentence, translator.longest_input());
  Progress progress("Scoring");
  PairReader reader(files);
  for (int64_t line = 0, count = kLinesAtOnce; count == kLinesAtOnce;) {
    BothSides<std::vector<Sentence>> ids;
    std::vector<std::string> targets;
    for (TextPair pair; std::ssize(targets) < kLinesAtOnce && reader.next(pair);) {
      for (const Side side : kSides) {
        ids[side].push_back(vocabulary.encode(pair[side], side));
        if (reader.flaw() == Flaw::kNone && std::ssize(ids[side].back()) <= longest) continue;
        throw InputError("{}, line {}: {}", files.name(), reader.line(),
                         reader.flaw() != Flaw::kNone
                             ? describe(reader.flaw())
                             : fmt::format("more than the {} tokens that can be scored", longest));
      }
      targets.push_back(as_printable_line(pair.target));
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
