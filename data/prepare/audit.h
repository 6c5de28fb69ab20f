#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/prepare/cleaner.h"
#include "data/prepare/corpus_writer.h"

// What `prepare` tells the user about their text.
namespace attend {

// A count of lines, with the first few of them.
struct LineExamples {
  int64_t count = 0;
  std::vector<int64_t> first_lines;

  void add(int64_t line);
  std::string describe() const;  // "line 7", "lines 7, 9, ..."
};

// `copies` of the `pairs` have a target that equals their source.
void warn_if_sides_are_equal(int64_t copies, int64_t pairs, const std::string& files);

// The lengths of a sentence and its translation go together, with a correlation of 0.8 or more. Of
// sentences that are a line apart, they do not.
class AlignmentCheck {
 public:
  void add(const EncodedPair& pair);
  // The line from which the sides seem unrelated, to the end or for much of the corpus.
  std::optional<int64_t> finish();

 private:
  void close_window();

  struct Window {
    int64_t first_line = 0;
    double pairs = 0;
    double x = 0, y = 0, xx = 0, yy = 0, xy = 0;  // sums
  };
  Window window_;
  int64_t judged_ = 0;
  int64_t unrelated_ = 0;
  std::optional<int64_t> first_unrelated_;
  std::optional<int64_t> unrelated_since_;
};

// Of one training corpus.
class CorpusAudit {
 public:
  void add(const EncodedPair& pair, std::optional<DropReason> dropped);

  std::map<std::string, int64_t> dropped() const;
  // The counts by reason, and warnings.
  void report(const CorpusRecord& corpus, const std::string& files);

 private:
  std::array<LineExamples, kDropReasons.size()> drops_;
  int64_t copies_ = 0;  // among the pairs that are kept
  AlignmentCheck alignment_;
};

// Of the pairs that all corpora keep.
class TrainingAudit {
 public:
  explicit TrainingAudit(TokenId unknown) : unknown_(unknown) {}

  void add(const EncodedPair& pair);
  // The histogram of lengths, and warnings.
  void report() const;

 private:
  TokenId unknown_;
  int64_t tokens_ = 0;
  int64_t unknown_tokens_ = 0;
  std::vector<BothSides<int64_t>> lengths_;  // [i]: sentences of up to 4 << i tokens
};

}  // namespace attend
