#pragma once

#include <span>
#include <vector>

#include "data/noise/noise_rules.h"

// The numbers by which a classifier tells a translation from a bad pair.
namespace attend {

using Features = std::vector<float>;

// Appends what needs no model of translation: the lengths, the closing marks, and the words and
// numbers that both sides have.
void add_surface_features(const ScannedPair& pair, const NoiseRules& rules, Features& features);

// Appends how well the other side explains a sentence, as a whole and in its parts. `evidence` has
// log p(word | the other side) − log p(word) for each of its words or tokens.
void add_evidence_features(std::span<const float> evidence, Features& features);

}  // namespace attend
