#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "core/base/guard.h"
#include "data/manifest.h"
#include "data/prepare/choose_vocabulary.h"
#include "data/prepare/cleaner.h"

namespace attend {

// A validation or test set that is taken out of the training text.
struct Split {
  int64_t pairs = 0;  // 0 takes no such set
  std::string name;
  size_t place = 0;  // the set's index among the validation sets, or among the test sets
};

struct PrepareOptions {
  std::vector<LabelledFiles> training;
  std::vector<LabelledFiles> validation;
  std::vector<LabelledFiles> test;
  Split split_validation;
  Split split_test;
  std::filesystem::path out;
  bool overwrite = false;  // allows replacing prepared data at `out`, but no other files
  Guard guard;
  VocabularyOptions vocabulary;
  CleaningRules cleaning;
  bool aligns = false;  // stores attend's own links for the corpora without a file of them
  int64_t shard_tokens = 1 << 25;  // 64 MiB of 16-bit ids
  std::optional<int64_t> threads;  // by default, one for each core that this process may use
  const std::atomic<bool>* stop = nullptr;  // once it is true, prepare() throws a PrepareStopped
};

struct PrepareStopped : std::exception {};

// Turns parallel text into the folder `options.out`, which appears only when it is whole.
DataManifest prepare(PrepareOptions options);

}  // namespace attend
