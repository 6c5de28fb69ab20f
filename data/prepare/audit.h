#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/guard.h"
#include "data/prepare/cleaner.h"
#include "data/prepare/corpus_writer.h"

// What `prepare` tells the user about their text.
namespace attend {

// Refuses text in which over 90% of the pairs are `copies`: pairs whose target equals their source.
void check_sides_differ(int64_t copies, int64_t pairs, const std::string& files, Guard guard);

// Finds a corpus whose sides are misaligned. The lengths of a sentence and its translation have a
// correlation of 0.8 or more, and those of sentences that are a line apart have little.
class AlignmentCheck {
 public:
  void add(const EncodedPair& pair);
  // Refuses a corpus whose sides have slipped: they are unrelated from some line to the end, and
  // were related before it, or are at a distance of one line. Sides that are only loosely related,
  // as in a glossary or a crawl, get a warning.
  void finish(const std::string& files, Guard guard);

 private:
  void close_window();

  // Sums over consecutive pairs. x and y are the square roots of the two sides' lengths in bytes.
  struct Window {
    int64_t first_line = 0;
    double pairs = 0;
    double x = 0, y = 0, xx = 0, yy = 0, xy = 0;  // the sums of x, y, x², y² and xy
    double x_with_last_y = 0, y_with_last_x = 0;  // the sums of xy, with one side a pair behind
  };
  Window window_;
  double last_x_ = 0, last_y_ = 0;
  int64_t judged_ = 0;                      // windows whose lengths varied enough to be judged
  int64_t unrelated_ = 0;                   // judged windows with a low correlation
  std::optional<int64_t> first_unrelated_;  // the line at which the first such window begins
  struct Stretch {
    int64_t first_line = 0;
    double pairs = 0;
    double correlations = 0;  // each window's, times its pairs
    bool has_slipped = false;
  };
  Stretch unrelated_at_end_;  // the windows since the last whose sides were related
};

// Counts the dropped pairs of one training corpus, and checks its alignment.
class CorpusAudit {
 public:
  void add(const EncodedPair& pair, std::optional<DropReason> dropped);

  std::map<std::string, int64_t> dropped() const { return drops_.counts(); }
  // Logs the counts by reason, and refuses a corpus that is misaligned or mostly lost.
  void report(const CorpusRecord& corpus, const std::string& files, const CleaningRules& rules,
              Guard guard);

 private:
  void check_most_is_kept(int64_t kept, const std::string& files, const CleaningRules& rules,
                          Guard guard) const;

  DroppedPairs drops_;
  AlignmentCheck alignment_;
};

// Statistics of the pairs that are kept, over all training corpora.
class TrainingAudit {
 public:
  explicit TrainingAudit(BothSides<TokenId> unknown) : unknown_(unknown) {}

  void add(const EncodedPair& pair);
  // Logs the histogram of lengths, and refuses text that is mostly copies or does not suit a
  // vocabulary that was given.
  void report(bool is_vocabulary_given, Guard guard) const;

 private:
  BothSides<TokenId> unknown_;
  int64_t pairs_ = 0;
  int64_t copies_ = 0;
  int64_t tokens_ = 0;
  int64_t unknown_tokens_ = 0;
  std::vector<BothSides<int64_t>> lengths_;  // [i]: sentences of up to 4 << i tokens
};

}  // namespace attend
