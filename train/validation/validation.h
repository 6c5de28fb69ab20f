#pragma once

#include <optional>
#include <string>

#include "train/replica.h"
#include "train/validation/rounds.h"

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
  RoundOptions rounds;
};

// The ranks share the set's pairs, and all return the result for the whole set. There is no result
// if they are told to stop.
std::optional<ValidationResult> validate(World& world, Replica& replica,
                                         const Vocabularies& vocabularies, const ValidationSet& set,
                                         const ValidationOptions& options);

// Returns the result that train.best_on names. If that is the mean of several sets, the mean is
// appended to `results`.
const ValidationResult& choose_result(const std::string& best_on,
                                      std::vector<ValidationResult>& results);

}  // namespace attend
