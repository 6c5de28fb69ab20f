#include "data/prepare/corpus_writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "data/shard.h"

namespace attend {

CorpusWriter::CorpusWriter(std::filesystem::path folder, std::string name, int64_t vocabulary_size,
                           int64_t shard_tokens)
    : folder_(std::move(folder)),
      vocabulary_size_(vocabulary_size),
      shard_tokens_(shard_tokens),
      record_{.name = std::move(name)} {}

void CorpusWriter::add(const BothSides<std::span<const TokenId>>& pair) {
  CorpusCounts& counts = record_.counts;
  ++counts.pairs;
  counts.target_lengths.add_pair(std::ssize(pair.source), std::ssize(pair.target));
  for (const Side side : kSides) {
    const auto length = static_cast<int32_t>(pair[side].size());
    counts.tokens[side] += length;
    counts.longest[side] = std::max(counts.longest[side], length);
    auto& [tokens, offsets] = pending_[side];
    tokens.insert(tokens.end(), pair[side].begin(), pair[side].end());
    offsets.push_back(offsets.back() + length);
  }
  if (pending_.source.size() + pending_.target.size() >= shard_tokens_) write_pending();
}

CorpusRecord CorpusWriter::finish() {
  if (pending_.source.sentences() > 0) write_pending();
  return record_;
}

void CorpusWriter::write_pending() {
  const std::string file = fmt::format("{}-{:05}.h5", record_.name, record_.shards.size());
  write_shard(folder_ / file, pending_, vocabulary_size_);
  record_.shards.push_back(FileRecord::of(folder_, file));
  for (const Side side : kSides) {  // keeping their memory
    pending_[side].tokens.clear();
    pending_[side].offsets.resize(1);
  }
}

}  // namespace attend
