#pragma once

#include <span>
#include <vector>

#include "model/transformer.h"

namespace attend {

// Of each target token of the batch, end to end, by one forward pass of each model. With several it
// is the logarithm of their mean probability.
std::vector<float> target_log_probabilities(std::span<const Transformer* const> models,
                                            const PackedBatch& batch);

}  // namespace attend
