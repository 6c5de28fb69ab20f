#pragma once

#include <deque>

#include "data/filter/filter_options.h"
#include "data/noise/noise_rules.h"
#include "decode/filter/pair_scores.h"
#include "decode/text_output.h"

namespace attend {

// Throws an InputError if a file that `filter` would write is an input, is named twice, or cannot
// be made.
void check_filter_files(const FilterOptions& options);

// The file beside which `filter` keeps its work, in FILE.partial.
std::string first_plain_output(const FilterOptions& options);

// The files that `filter` writes, compressed if their names say so. None takes the place of an
// older file before all are whole.
class FilterOutput {
 public:
  explicit FilterOutput(const FilterOptions& options);

  void add(const SentencePair& pair, Millis score, bool is_kept);
  void publish();

 private:
  std::deque<OutputFile> files_;  // those of the pairs, and then that of the scores
  size_t files_of_pairs_;
  PairFormat format_ = PairFormat::kTsv;  // if one file has both sides
};

}  // namespace attend
