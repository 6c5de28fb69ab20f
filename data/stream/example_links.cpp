#include "data/stream/example_links.h"

namespace attend {
namespace {

// For each token of `from`, the token of `to` at the same place of the text, or kNoLink. The two
// texts are matched part by part: a part is its equal if that comes soon, or else a changed form of
// it.
TokenLinks counterparts(const SpelledSentence& from, const SpelledSentence& to) {
  constexpr size_t kMostSkipped = 40;  // an address is many parts
  const std::vector<WordPart> ours = word_parts(from.text);
  const std::vector<WordPart> theirs = word_parts(to.text);
  // Two equal parts in a row, since one may be equal by chance.
  const auto agree = [&](size_t i, size_t j) {
    if (i >= ours.size() || j >= theirs.size() || ours[i].key != theirs[j].key) return false;
    return i + 1 == ours.size() || j + 1 == theirs.size() || ours[i + 1].key == theirs[j + 1].key;
  };
  Links parts;
  for (size_t i = 0, j = 0; i < ours.size() && j < theirs.size(); ++i, ++j) {
    for (size_t skip = 1; ours[i].key != theirs[j].key && skip <= kMostSkipped; ++skip) {
      if (agree(i + skip, j + skip) && skip <= 3) break;
      if (agree(i, j + skip)) j += skip;
      if (ours[i].key != theirs[j].key && agree(i + skip, j)) i += skip;
    }
    parts.push_back({static_cast<int32_t>(j), static_cast<int32_t>(i)});
  }
  return links_of_tokens(parts, {bytes_of_parts(theirs), bytes_of_parts(ours)},
                         {to.tokens, from.tokens});
}

TokenLinks turned_round(const TokenLinks& links, size_t sources) {
  TokenLinks turned(sources, kNoLink);
  for (int32_t target = 0; target < std::ssize(links); ++target) {
    if (links[target] != kNoLink) turned[links[target]] = target;
  }
  return turned;
}

}  // namespace

TokenLinks ExampleLinks::of_stored(const Example& example) const {
  if (std::optional stored = data_.training().links(example.pair)) return std::move(*stored);
  const SpelledSentence source = texts_.source.spell(example.tokens.source);
  const SpelledSentence target = texts_.target.spell(example.tokens.target);
  const PairParts parts = parts_of_pair({source.text, target.text});
  return links_of_tokens(data_.quick_aligner().align(keys_of(parts)),
                         {bytes_of_parts(parts.source), bytes_of_parts(parts.target)},
                         {source.tokens, target.tokens});
}

TokenLinks ExampleLinks::carried(const TokenLinks& links, const BothSides<TokenIds>& before,
                                 const BothSides<TokenIds>& after) const {
  if (after == before) return links;
  if (after.source == before.target && after.target == before.source)
    return turned_round(links, before.source.size());
  TokenLinks result = links;
  if (after.target != before.target) {
    result = counterparts(texts_.target.spell(after.target), texts_.target.spell(before.target));
    for (int32_t& link : result) link = link == kNoLink ? link : links[link];
  }
  if (after.source != before.source) {
    const TokenLinks moved =
        counterparts(texts_.source.spell(before.source), texts_.source.spell(after.source));
    for (int32_t& link : result) link = link == kNoLink ? link : moved[link];
  }
  return result;
}

}  // namespace attend
