#pragma once

#include <algorithm>
#include <filesystem>
#include <stop_token>
#include <vector>

#include "data/manifest.h"
#include "data/shard.h"

namespace attend {

// Sentence pairs in token shards, mapped into memory. Lengths and ids are without </s>.
class Corpus {
 public:
  // Joins the shards of all `parts`, end to end. A part is one corpus that prepare was given.
  Corpus(std::filesystem::path folder, const std::vector<CorpusRecord>& parts);

  int64_t pairs() const { return counts_.pairs; }
  const std::vector<CorpusCounts>& parts() const { return parts_; }
  const std::vector<std::string>& names() const { return names_; }  // of the parts
  int64_t tokens(Side side) const { return counts_.tokens[side]; }
  int32_t longest(Side side) const { return counts_.longest[side]; }  // from the manifest
  const TargetLengths& target_lengths() const { return counts_.target_lengths; }
  const SourceTags& tags() const { return counts_.tags; }

  int32_t length(int64_t pair, Side side) const {
    const size_t shard = shard_of(pair);
    return shards_[shard].length(pair - first_pairs_[shard], side);
  }

  TokenIds sentence(int64_t pair, Side side) const {
    const size_t shard = shard_of(pair);
    return shards_[shard].sentence(pair - first_pairs_[shard], side);
  }

  // Nothing if prepare has stored no links for the pair's corpus.
  std::optional<TokenLinks> links(int64_t pair) const {
    const size_t shard = shard_of(pair);
    return shards_[shard].links(pair - first_pairs_[shard]);
  }

  // Reads the shards through in order, which brings them into the page cache of this node, and
  // throws an InputError if one does not match its checksum.
  void read_through(const std::stop_token& stop = {}) const;

 private:
  size_t shard_of(int64_t pair) const {
    return std::ranges::upper_bound(first_pairs_, pair) - first_pairs_.begin() - 1;
  }

  std::filesystem::path folder_;
  CorpusCounts counts_;
  std::vector<CorpusCounts> parts_;
  std::vector<std::string> names_;
  std::vector<FileRecord> files_;     // [shards]
  std::vector<Shard> shards_;         // [shards]
  std::vector<int64_t> first_pairs_;  // [shards]: the index of each shard's first pair
};

}  // namespace attend
