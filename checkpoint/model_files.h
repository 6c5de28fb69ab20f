#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "checkpoint/manifest.h"
#include "core/base/guard.h"

// Checkpoints and averaged models, as one process sees them.
namespace attend {

// Returns the folder of the model that a user means by `path`. That is `path` itself for a
// checkpoint or an averaged model, and RunCheckpoints::model() for a run.
std::filesystem::path find_model(const std::filesystem::path& path);

// Returns the weights, or another slot, as one flat buffer in `layout`. Verifies the shards.
std::vector<float> read_weights(const std::filesystem::path& folder, const Manifest& manifest,
                                const FlatLayout& layout, const std::string& slot = kWeights);

// Returns a hash of the weights' names, shapes and values. It does not depend on the sharding.
std::string weights_hash(const std::filesystem::path& folder, const Manifest& manifest);

// Writes the vocabulary's files into a folder, and returns their names.
using VocabularyWriter = std::function<std::vector<std::string>(const std::filesystem::path&)>;

// Adds the index, the vocabulary and last of all the manifest to a folder whose shards are written
// and recorded in `manifest`.
void complete_model(const std::filesystem::path& folder, Manifest manifest,
                    const VocabularyWriter& write_vocabulary);

// Fills an empty folder with a model of one shard, and no training state.
void write_model(const std::filesystem::path& folder, Manifest manifest, const FlatLayout& layout,
                 std::span<const float> weights, const VocabularyWriter& write_vocabulary);

// Checkpoint averaging: writes the mean of the models' `slot`, summed in float64, as a new model
// `out`. Throws an InputError that names the difference if the models differ in shape or
// vocabulary. `guard` refuses models that seem to come from different initial weights.
void average_models(std::span<const std::filesystem::path> folders,
                    const std::filesystem::path& out, const std::string& slot = kWeights,
                    Guard guard = {});

}  // namespace attend
