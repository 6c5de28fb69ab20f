#pragma once

#include <filesystem>
#include <string>

#include "core/packed_batch.h"
#include "data/manifest.h"

namespace attend {

using TokenPair = BothSides<Sentence>;

// Gathers pairs into the shards NAME-00000.h5, NAME-00001.h5, ... and counts what it is given.
class CorpusWriter {
 public:
  // A shard ends with the pair that brings its two sides to `shard_tokens` tokens.
  CorpusWriter(std::filesystem::path folder, std::string name, int64_t vocabulary_size,
               int64_t shard_tokens);

  void add(const BothSides<std::span<const TokenId>>& pair);
  // Writes the last shard.
  CorpusRecord finish();

 private:
  void write_pending();

  std::filesystem::path folder_;
  int64_t vocabulary_size_;
  int64_t shard_tokens_;
  CorpusRecord record_;
  BothSides<PackedSentences> pending_;
};

}  // namespace attend
