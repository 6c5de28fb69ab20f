#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "data/prepare/cleaner.h"
#include "data/prepare/corpus_writer.h"

// What `prepare` tells the user about their text.
namespace attend {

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
  struct Drops {
    int64_t count = 0;
    std::vector<int64_t> first_lines;
  };
  std::array<Drops, kDropReasons.size()> drops_;
  AlignmentCheck alignment_;
};

// Of the pairs that all corpora keep.
class TrainingAudit {
 public:
  TrainingAudit(const std::vector<TokenPair>& validation, TokenId unknown);

  void add(const EncodedPair& pair);
  // The histogram of lengths, and warnings.
  void report() const;

 private:
  TokenId unknown_;
  int64_t tokens_ = 0;
  int64_t unknown_tokens_ = 0;
  std::vector<BothSides<int64_t>> lengths_;  // [i]: sentences of up to 4 << i tokens
  BothSides<std::unordered_multimap<uint64_t, int64_t>> unseen_validation_;  // lines, by hash
  std::vector<bool> seen_in_training_;                                       // [validation pairs]
};

}  // namespace attend
