#pragma once

#include <functional>
#include <optional>
#include <string>

#include "comm/world.h"
#include "data/dataset.h"
#include "decode/beam_search.h"
#include "score/bleu.h"
#include "train/replica.h"

namespace attend {

struct ValidationResult {
  std::string set;
  double nll;                           // nats a target token
  std::optional<double> bleu;           // unless the beam is 0, or the loss is not finite
  std::optional<double> chrf;           // present whenever `bleu` is
  std::optional<BleuTokens> tokenizer;  // that BLEU used; empty for a mean of sets

  double cost(BestBy metric) const;  // lower is better; NaN without a score
};

struct ValidationOptions {
  SearchOptions search;  // with a beam of 0 there is no BLEU
  TokenizerChoice tokenizer;
  int64_t micro_batch_tokens;
};

// The ranks share the set's pairs, and all return the result for the whole set. They go through the
// set in rounds, and before each round call `is_stopping` together. If that returns true there is
// no result.
std::optional<ValidationResult> validate(World& world, Replica& replica,
                                         const Vocabularies& vocabularies, const ValidationSet& set,
                                         const ValidationOptions& options,
                                         const std::function<bool()>& is_stopping);

// Returns the result that train.best_on names. If that is the mean of several sets, the mean is
// appended to `results`.
const ValidationResult& choose_result(const std::string& best_on,
                                      std::vector<ValidationResult>& results);

}  // namespace attend
