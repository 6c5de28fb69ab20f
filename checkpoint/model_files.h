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

// The folder that a user means by MODEL: a checkpoint, an averaged model, or the checkpoint that a
// run stands for.
std::filesystem::path find_model(const std::filesystem::path& path);

// The weights or another slot, verified, as `layout` arranges them.
std::vector<float> read_weights(const std::filesystem::path& folder, const Manifest& manifest,
                                const FlatLayout& layout, const std::string& slot = kWeights);

// Of the names, shapes and values of the weights, whatever the shards.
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

// Writes the mean of the models' `slot`, summed in float64, as a new model `out`. Throws an
// InputError that names the difference if they are not of one shape and vocabulary, and `guard`
// refuses those that share no origin.
void average_models(std::span<const std::filesystem::path> folders,
                    const std::filesystem::path& out, const std::string& slot = kWeights,
                    Guard guard = {});

}  // namespace attend
