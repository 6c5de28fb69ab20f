#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "checkpoint/manifest.h"
#include "core/config/config.h"
#include "data/vocabulary/vocabularies.h"

// What a new run takes from the model that --init names.
namespace attend {

struct StoredModel {
  std::filesystem::path folder;
  Manifest manifest;
};

// The `stored` shape, with the dropout that is `wanted`. The keys that the user has `named` may ask
// for fewer layers, and for Marian's sinusoids in the place of the paper's. Throws an InputError if
// they ask for any other shape.
ModelConfig initial_shape(const ModelConfig& stored, const ModelConfig& wanted,
                          const std::set<std::string>& named);

// Which of `stored` layers a stack of `count` begins as: evenly spaced, from the first to the last.
std::vector<int64_t> evenly_spaced_layers(int64_t stored, int64_t count);

// The stored weights, for `layout`. `vocabulary` may have tags and letters that the model lacked.
std::vector<float> initial_weights(const StoredModel& init, const ModelConfig& shape,
                                   const Vocabularies& vocabularies, const FlatLayout& layout);

}  // namespace attend
