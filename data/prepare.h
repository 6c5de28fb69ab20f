#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "data/manifest.h"
#include "data/pair_reader.h"

namespace attend {

struct PrepareOptions {
  std::vector<ParallelFiles> training;
  std::optional<ParallelFiles> validation;
  std::filesystem::path out;
  // A SentencePiece model, or a folder that holds a vocabulary. Without it, one is learned.
  std::optional<std::filesystem::path> vocabulary;
  int64_t vocabulary_size = 37'000;
  int64_t sample_pairs = 500'000;  // that the vocabulary is learned from
  int64_t max_length = 250;        // tokens on a side of a training pair
  int64_t shard_tokens = 1 << 25;  // 64 MiB of 16-bit ids
  std::optional<int64_t> threads;  // by default, one for each core that this process may use
};

// Turns parallel text into the folder `options.out`, which appears only when it is whole.
DataManifest prepare(const PrepareOptions& options);

}  // namespace attend
