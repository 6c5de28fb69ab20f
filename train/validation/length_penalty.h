#pragma once

#include "train/validation/validation.h"

// train.tune_length_penalty. The penalty is length^alpha, which every program that runs an export
// has too.
namespace attend {

// Returns how many pairs of the set to tune on, after `trained_tokens` target tokens: as many as
// keep tuning to about 2% of the run's time. Returns 0 for a set that is too small to choose by.
int64_t pairs_to_tune_on(const ValidationSet& set, double trained_tokens);

// Returns the alpha with the best BLEU under the default beam, or nothing if the ranks are told to
// stop. One search serves all alphas. Each of `sets` must have pairs to tune on.
std::optional<double> tune_length_penalty(World& world, Replica& replica,
                                          const Vocabularies& vocabularies,
                                          std::span<const ValidationSet* const> sets,
                                          double trained_tokens, ValidationOptions options);

}  // namespace attend
