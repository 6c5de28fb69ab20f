#pragma once

#include "data/stream/noise/pair_editor.h"

namespace attend {

// The share of the pairs that get this kind of noise. A rate that the user has not given is 0 where
// the vocabulary rules the noise out. Throws an InputError for a given rate that it rules out.
double noise_rate(NoiseKind kind, const NoiseConfig& config, const Vocabularies& vocabularies);

// The transform applies its noise to every example that it is given.
std::unique_ptr<Transform> noise_transform(NoiseKind kind, std::shared_ptr<PairEditor> editor);

}  // namespace attend
