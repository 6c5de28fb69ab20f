#include "data/prepare/corpus_writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "data/shard.h"

namespace attend {

CorpusWriter::CorpusWriter(std::filesystem::path folder, const CorpusName& name,
                           Vocabularies vocabularies, int64_t shard_tokens)
    : folder_(std::move(folder)),
      stem_(name.stem),
      vocabularies_(std::move(vocabularies)),
      shard_tokens_(shard_tokens),
      record_{.name = name.name} {
  // Growing would hold the old and the new array at once. Pages that stay unused cost nothing.
  for (const Side side : kSides) pending_[side].tokens.reserve(shard_tokens);
}

void CorpusWriter::add(const BothSides<std::span<const TokenId>>& pair, const std::string& tag,
                       const TokenLinks& links) {
  const auto [known, is_new] = tokens_of_tag_.try_emplace(tag);
  if (is_new) known->second = vocabularies_.encode(tag, Side::kSource);
  const BothSides<std::span<const TokenId>> before{.source = known->second};
  const bool has_own_tag =
      tag.empty() && !pair.source.empty() && vocabularies_.is_tag(pair.source[0]);

  CorpusCounts& counts = record_.counts;
  ++counts.pairs;
  counts.tags.add_pair(has_own_tag ? vocabularies_.source().piece(pair.source[0]) : tag);
  counts.target_lengths.add_pair(std::ssize(pair.source), std::ssize(pair.target));
  for (const Side side : kSides) {
    const auto length = static_cast<int32_t>(before[side].size() + pair[side].size());
    counts.tokens[side] += length;
    counts.longest[side] = std::max(counts.longest[side], length);
    auto& [tokens, offsets] = pending_[side];
    tokens.insert(tokens.end(), before[side].begin(), before[side].end());
    tokens.insert(tokens.end(), pair[side].begin(), pair[side].end());
    offsets.push_back(offsets.back() + length);
  }
  for (const int32_t link : links)
    pending_links_.push_back(link == kNoLink ? link : link + std::ssize(before.source));
  if (pending_.source.size() + pending_.target.size() >= shard_tokens_) write_pending();
}

CorpusRecord CorpusWriter::finish() {
  if (pending_.source.sentences() > 0) write_pending();
  return record_;
}

void CorpusWriter::write_pending() {
  const std::string file = fmt::format("{}-{:05}.h5", stem_, record_.shards.size());
  write_shard(folder_ / file, pending_,
              std::max(vocabularies_.source().size(), vocabularies_.target().size()),
              pending_links_);
  pending_links_.clear();
  record_.shards.push_back(FileRecord::of(folder_, file));
  for (const Side side : kSides) {  // keeping their memory
    pending_[side].tokens.clear();
    pending_[side].offsets.resize(1);
  }
}

}  // namespace attend
