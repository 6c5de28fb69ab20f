#pragma once

#include <span>
#include <vector>

#include "model/transformer.h"

namespace attend {

// Returns the log-probability of each target token of the batch, in packed order, by one
// teacher-forced pass of each model. For an ensemble it is the logarithm of the models' mean
// probability.
std::vector<float> target_log_probabilities(std::span<const Transformer* const> models,
                                            const PackedBatch& batch);

}  // namespace attend
