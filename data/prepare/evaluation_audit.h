#pragma once

#include <unordered_map>
#include <vector>

#include "data/prepare/cleaner.h"
#include "data/prepare/evaluation_text.h"

namespace attend {

// Holds the validation and test sets against the pairs that training keeps.
class EvaluationAudit {
 public:
  EvaluationAudit(std::span<const EvaluationText> sets, int64_t vocabulary_size);

  void add(const EncodedPair& training_pair);
  // Warns of sentences that occur in training, and of sides that seem swapped or the same.
  void report() const;

 private:
  bool seems_swapped(const EvaluationText& set) const;
  void warn_of_overlap(const EvaluationText& set) const;

  std::span<const EvaluationText> sets_;
  BothSides<std::unordered_map<uint64_t, bool>> is_in_training_;  // the sets' sentences, by hash
  BothSides<std::vector<int64_t>> token_counts_;                  // [vocabulary], in training
};

}  // namespace attend
