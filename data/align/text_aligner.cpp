#include "data/align/text_aligner.h"

#include <unistd.h>

#include "core/base/files.h"
#include "core/base/log.h"
#include "core/base/progress.h"
#include "core/base/threads.h"
#include "data/pairs/pair_sample.h"
#include "data/text/output_file.h"

namespace attend {
namespace {

// Writes the links of the corpus's pairs, and warns of those that it cannot align.
void write_links(ParallelText& corpus, const WordAligner& aligner, WordBreaks breaks,
                 int64_t threads, OutputFile& output) {
  std::map<Flaw, LineExamples> flawed;
  LineExamples too_long;
  corpus.read(ParallelText::Reading::kLast, "Aligning", [&](const TextChunk& chunk) {
    std::vector<std::optional<std::string>> lines(chunk.pairs.size());  // nothing if too long
    on_threads(threads, [&](int64_t thread) {
      for (size_t i = thread; i < lines.size(); i += threads) {
        const PairParts parts = parts_of_pair(chunk.sentences(chunk.pairs[i]), breaks);
        if (std::max(std::ssize(parts.source), std::ssize(parts.target)) <= WordAligner::kMostParts)
          lines[i] = to_pharaoh(links_of_words(aligner.align(keys_of(parts)), parts));
      }
    });
    for (size_t i = 0; i < lines.size(); ++i) {
      const TextChunk::Pair& pair = chunk.pairs[i];
      if (pair.flaw != Flaw::kNone) flawed[pair.flaw].add(pair.line);
      if (!lines[i]) too_long.add(pair.line);
      output.add(lines[i].value_or("") + '\n');
    }
  });
  for (const auto& [flaw, lines] : flawed)
    warn_of_flaw(flaw, lines, corpus.files().name(), "left without links");
  if (too_long.count == 0) return;
  log::warn("{}, {}: {} pair(s) have over {} words and marks on a side, and are left without links",
            corpus.files().name(), too_long.describe(), too_long.count, WordAligner::kMostParts);
}

}  // namespace

WordAligner learn_aligner(std::span<ParallelText> corpora, WordBreaks breaks, int64_t threads) {
  PairSample sample(1'000'000);
  for_each_usable_pair(corpora, "Reading",
                       [&](auto source, auto target) { sample.offer(source, target); });
  std::vector<std::string> lines = sample.take_lines();
  std::vector<KeyedPair> pairs(lines.size() / 2);
  on_threads(threads, [&](int64_t thread) {
    for (size_t i = thread; i < pairs.size(); i += threads) {
      pairs[i] = keys_of(parts_of_pair(
          {std::exchange(lines[2 * i], {}), std::exchange(lines[2 * i + 1], {})}, breaks));
    }
  });
  log::info("Learning word alignments from {} pairs", pairs.size());
  return {pairs, {.full_rounds = 2, .threads = threads}};
}

void align_text(const AlignOptions& options) {
  const Stopwatch stopwatch;
  std::vector<ParallelFiles> texts{options.text};
  texts.insert(texts.end(), options.training.begin(), options.training.end());
  check_inputs(texts);
  for (const ParallelFiles& files : texts)
    check_is_no_input(options.output, std::array{files.source, files.target});
  OutputFile output(options.output);

  const StagingFolder copies(fs::temp_directory_path() / fmt::format("attend-align-{}", getpid()));
  std::vector<ParallelText> corpora;
  corpora.reserve(texts.size());
  for (const ParallelFiles& files : texts)
    corpora.emplace_back(LabelledFiles{files}, copies.path() / std::to_string(corpora.size()));
  const int64_t threads = options.threads.value_or(default_text_threads());
  write_links(corpora.front(), learn_aligner(corpora, options.breaks, threads), options.breaks,
              threads, output);
  output.finish();
  output.publish();
  log::info("Aligned {} in {}", options.text.name(), format_duration(stopwatch.seconds()));
}

}  // namespace attend
