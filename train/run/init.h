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

// Returns the shape of `stored`, the --init model, with the dropout of `wanted`. `named` holds the
// keys that the user has set. They may ask for fewer layers, and for Marian's sinusoids in the
// place of the paper's. Throws an InputError if they ask for any other shape.
ModelConfig initial_shape(const ModelConfig& stored, const ModelConfig& wanted,
                          const std::set<std::string>& named);

// Returns the stored layer that each of `count` new layers is copied from: evenly spaced, from the
// first to the last. For 3 layers out of 6 that is {0, 3, 5}.
std::vector<int64_t> evenly_spaced_layers(int64_t stored, int64_t count);

// For a tensor with a row for each piece of a vocabulary, that vocabulary's side.
std::optional<Side> side_of_rows(std::string_view name);

// Returns the weights of `init` as one flat buffer in `layout`. `vocabularies` may have tags and
// letters that the stored model lacked. Their embeddings start as the mean embedding.
std::vector<float> initial_weights(const StoredModel& init, const ModelConfig& shape,
                                   const Vocabularies& vocabularies, const FlatLayout& layout);

}  // namespace attend
