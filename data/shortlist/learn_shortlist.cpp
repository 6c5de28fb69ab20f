#include "data/shortlist/learn_shortlist.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "data/stream/example_links.h"

namespace attend {
namespace {

using TargetCounts = std::unordered_map<TokenId, int64_t>;

TokenIds commonest(const TargetCounts& counts, size_t most) {
  std::vector<std::pair<int64_t, TokenId>> ranked;
  ranked.reserve(counts.size());
  for (const auto& [id, count] : counts) ranked.emplace_back(-count, id);
  std::ranges::sort(ranked);
  TokenIds ids;
  for (const auto& [count, id] : std::span(ranked).first(std::min(most, ranked.size())))
    ids.push_back(id);
  return ids;
}

// The commonest pieces, until they make up most of the text. One GEMM scores them for all
// sentences, so each costs much less than a sentence's own candidate.
TokenIds pieces_for_any_source(const TargetCounts& counts) {
  constexpr double kShareOfText = 0.95;
  constexpr size_t kMostPieces = 5000;
  double uncovered = 0;
  for (const auto& [id, count] : counts) uncovered += kShareOfText * count;
  TokenIds ids = commonest(counts, kMostPieces);
  auto end = ids.begin();
  while (end != ids.end() && uncovered > 0) uncovered -= counts.at(*end++);
  ids.erase(end, ids.end());
  return ids;
}

// Without stored links each pair must be aligned, which is slow.
int64_t pairs_to_read(const Corpus& corpus) {
  return std::min<int64_t>(corpus.pairs(), corpus.links(0) ? 2'000'000 : 200'000);
}

}  // namespace

Shortlist learn_shortlist(const Dataset& data) {
  constexpr size_t kForEachSource = 100;
  const Corpus& corpus = data.training();
  const Vocabularies& vocabularies = data.vocabularies();
  const TokenId end = vocabularies.source().end_id();
  const ExampleLinks aligned(data);
  std::vector<TargetCounts> counts(vocabularies.source().size());
  for (int64_t i = 0, count = pairs_to_read(corpus); i < count; ++i) {
    const int64_t pair = i * corpus.pairs() / count;
    const Example example{
        .tokens = {corpus.sentence(pair, Side::kSource), corpus.sentence(pair, Side::kTarget)},
        .pair = pair};
    const auto& [source, target] = example.tokens;
    const TokenLinks links = aligned.of_stored(example);
    for (size_t place = 0; place < target.size(); ++place) {
      ++counts[end][target[place]];
      if (links[place] != kNoLink) ++counts[source[links[place]]][target[place]];
    }
  }

  TokenIds for_any = pieces_for_any_source(counts[end]);
  for_any.push_back(vocabularies.target().end_id());
  const std::unordered_set is_for_any(for_any.begin(), for_any.end(), for_any.size());
  std::vector<TokenIds> lists;
  for (TokenId source = 0; TargetCounts& of_source : counts) {
    std::erase_if(of_source, [&](const auto& entry) { return is_for_any.contains(entry.first); });
    TokenIds& list = lists.emplace_back(commonest(of_source, kForEachSource));
    // So that names and numbers can be copied, also between separate vocabularies.
    const std::string& piece = vocabularies.source().piece(source++);
    if (vocabularies.target().has_piece(piece)) list.push_back(vocabularies.target().id_of(piece));
  }
  lists[end] = for_any;
  return Shortlist(std::move(lists));
}

}  // namespace attend
