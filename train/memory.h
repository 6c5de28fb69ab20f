#pragma once

#include <cstdint>

#include "train/job.h"
#include "train/replica.h"

namespace attend {

// The most tokens a side that a rank holds at once. All ranks have the same, and call together.
class MicroBatchLimit {
 public:
  // Takes the config's if it gives one; else the one that this run found on the same hardware; else
  // finds one, by trying overfull batches that hold the corpus's longest sentence.
  MicroBatchLimit(World& world, const Job& job, Replica& replica);

  int64_t tokens() const { return tokens_; }

  // After memory ran out. Throws a JointError if a single sentence is too much.
  void shrink();

 private:
  int64_t probe(Replica& replica) const;
  void remember() const;

  World& world_;
  const Job& job_;
  std::string hardware_;
  int64_t longest_;  // tokens in a sentence
  int64_t most_needed_;
  int64_t tokens_ = 0;
};

}  // namespace attend
