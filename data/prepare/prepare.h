#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "data/manifest.h"
#include "data/prepare/choose_vocabulary.h"
#include "data/prepare/cleaner.h"

namespace attend {

struct PrepareOptions {
  std::vector<ParallelFiles> training;
  std::optional<ParallelFiles> validation;
  std::optional<ParallelFiles> test;
  int64_t split_validation = 0;  // pairs to take from the training text, in place of those files
  int64_t split_test = 0;
  std::filesystem::path out;
  bool overwrite = false;  // prepared data at `out`, and nothing else
  VocabularyOptions vocabulary;
  CleaningRules cleaning;
  int64_t shard_tokens = 1 << 25;  // 64 MiB of 16-bit ids
  std::optional<int64_t> threads;  // by default, one for each core that this process may use
};

// Turns parallel text into the folder `options.out`, which appears only when it is whole.
DataManifest prepare(const PrepareOptions& options);

}  // namespace attend
