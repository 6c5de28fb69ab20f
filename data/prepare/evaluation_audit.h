#pragma once

#include <unordered_map>
#include <vector>

#include "core/base/guard.h"
#include "data/prepare/cleaner.h"
#include "data/prepare/evaluation_text.h"

namespace attend {

// Compares the validation and test sets with the pairs that training keeps.
class EvaluationAudit {
 public:
  EvaluationAudit(std::span<const EvaluationText> sets, const Vocabularies& vocabularies);

  void add(const EncodedPair& training_pair);
  // Counts the sentences that --keep-overlap has left in training, and refuses a set whose sides
  // are swapped or the same.
  void report(Guard guard) const;

 private:
  bool seems_swapped(const EvaluationText& set) const;
  void log_overlap(const EvaluationText& set) const;
  bool fits_other_vocabularies(const EvaluationText& set) const;

  std::span<const EvaluationText> sets_;
  const Vocabularies& vocabularies_;
  BothSides<std::unordered_map<uint64_t, bool>> is_in_training_;  // the sets' sentences, by hash
  BothSides<std::vector<int64_t>> token_counts_;                  // by id: its uses in training
};

}  // namespace attend
