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
  std::optional<double> chrf;           // likewise
  std::optional<BleuTokens> tokenizer;  // of that BLEU, if it is of one set

  double cost(BestBy metric) const;  // lower is better; NaN without a score
};

struct ValidationOptions {
  SearchOptions search;  // with a beam of 0 there is no BLEU
  TokenizerChoice tokenizer;
  int64_t micro_batch_tokens;
};

// The ranks share the set, and all get the result for the whole. They go through it in rounds,
// before each of which they call `is_stopping` together. If it is true there is no result.
std::optional<ValidationResult> validate(World& world, Replica& replica,
                                         const Vocabularies& vocabularies, const ValidationSet& set,
                                         const ValidationOptions& options,
                                         const std::function<bool()>& is_stopping);

// The result that train.best_on names. If that is the mean of several, it is appended to them.
const ValidationResult& choose_result(const std::string& best_on,
                                      std::vector<ValidationResult>& results);

}  // namespace attend
