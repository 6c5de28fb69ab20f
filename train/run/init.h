#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "checkpoint/manifest.h"
#include "core/config/config_file.h"

// What a new run takes from the model that --init names.
namespace attend {

struct StoredModel {
  std::filesystem::path folder;
  Manifest manifest;
};

struct InitialShape {
  ModelConfig model;
  // "model.d_ff is 256, not 512", for each that the user has set in vain. A shipped config's do not
  // count.
  std::vector<std::string> ignored;
};

// The model's, with the dropout asked for. The command line may ask for fewer layers, and for
// Marian's sinusoids in the place of the paper's.
InitialShape initial_shape(const ModelConfig& stored, const ConfigAndKeys& asked);

// Which of `stored` layers a stack of `count` begins as: evenly spaced, from the first to the last.
std::vector<int64_t> evenly_spaced_layers(int64_t stored, int64_t count);

// The stored weights, for `layout`. Its tables may have rows for tags that the model lacked.
std::vector<float> initial_weights(const StoredModel& init, const ModelConfig& shape,
                                   const FlatLayout& layout);

}  // namespace attend
