#pragma once

#include <filesystem>
#include <string>

#include "core/packed_batch.h"
#include "data/align/links.h"
#include "data/manifest.h"
#include "data/vocabulary/vocabularies.h"

namespace attend {

using TokenPair = BothSides<TokenIds>;

// What a corpus or a set is called in the log, and what the names of its files begin with.
struct CorpusName {
  std::string name;
  std::string stem;

  // "train2", or for a `given` name "news" and the stem "train-news". `number` may be empty.
  static CorpusName of(const std::string& kind, const std::string& number,
                       const std::string& given) {
    return given.empty() ? CorpusName{kind + number, kind + number}
                         : CorpusName{given, kind + "-" + given};
  }
};

// Gathers pairs into the shards STEM-00000.h5, STEM-00001.h5, ... and counts what it is given.
class CorpusWriter {
 public:
  // A shard ends with the pair that brings its two sides to `shard_tokens` tokens.
  CorpusWriter(std::filesystem::path folder, const CorpusName& name, Vocabularies vocabularies,
               int64_t shard_tokens);

  // The tokens of `tag` go before the source. `links` are given for all pairs, or for none.
  void add(const BothSides<std::span<const TokenId>>& pair, const std::string& tag,
           const TokenLinks& links = {});
  // Writes the last shard.
  CorpusRecord finish();

 private:
  void write_pending();

  std::filesystem::path folder_;
  std::string stem_;
  Vocabularies vocabularies_;
  int64_t shard_tokens_;
  CorpusRecord record_;
  std::map<std::string, TokenIds> tokens_of_tag_;
  BothSides<PackedSentences> pending_;
  TokenLinks pending_links_;
};

}  // namespace attend
