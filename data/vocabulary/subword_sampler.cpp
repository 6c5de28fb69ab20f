#include "data/vocabulary/subword_sampler.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/base/utf8.h"

namespace attend {

// Kept from word to word, so that none has to allocate.
struct SubwordSampler::Workspace {
  struct Merge {
    TokenId symbol;
    float score;  // minus infinity if there is none, or it has been dropped
  };

  TokenIds split;  // the present word's new symbols; none if it stays as it is
  int64_t merges_until_drop = 0;
  std::vector<Merge> merges;  // of split[i] and split[i + 1]
  Lattice lattice;
  TokenIds characters;
  std::vector<int32_t> first_edges;  // by character
  std::vector<double> totals;        // by character: the weight of all splits of the rest
};

SubwordSampler::SubwordSampler(const Vocabulary& vocabulary, double dropout)
    : vocabulary_size_(vocabulary.size()),
      log_keep_(std::log1p(-dropout)),
      symbols_(vocabulary_size_) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
  const Segmenter& segmenter = vocabulary.segmenter().value();
  is_bpe_ = segmenter.type() == SegmenterType::kBpe;
  std::unordered_map<std::string, float> scores = segmenter.scores();
  for (const auto* whole :
       {&vocabulary.parts().added_tokens, &vocabulary.parts().language_tokens}) {
    for (const std::string& token : *whole) scores.erase(token);
  }
  std::unordered_map<std::string_view, TokenId> ids;
  const auto symbol_of = [&](std::string_view text) {
    const auto [found, is_new] = ids.try_emplace(text, vocabulary.id_of(text));
    if (is_new && found->second == vocabulary.unknown_id()) {
      found->second = static_cast<TokenId>(symbols_.size());
      symbols_.emplace_back();
    }
    return found->second;
  };

  for (const auto& [stored, score] : scores) {
    const std::string_view piece = stored;
    Symbol symbol{.weight = is_bpe_ ? score : std::exp(0.02 / dropout * score)};
    for (std::string_view rest = piece; !rest.empty();) {
      const size_t begin = piece.size() - rest.size();
      const std::string_view before = piece.substr(0, begin);
      const std::string_view after = rest;
      const TokenId character = symbol_of(take_character_bytes(rest));
      if (begin > 0) neighbours_.insert(symbol.characters.back(), character, 1);
      symbol.characters.push_back(character);
      if (begin > 0 && !is_bpe_) {
        joined_.insert(symbol_of(before), character,
                       symbol_of(piece.substr(0, piece.size() - rest.size())));
      } else if (begin > 0 && scores.contains(std::string(before)) &&
                 scores.contains(std::string(after))) {
        joined_.insert(symbol_of(before), symbol_of(after), symbol_of(piece));
      }
    }
    const TokenId id = symbol_of(piece);
    symbols_[id] = std::move(symbol);
  }
  // Most words are one token. Building their lattices once makes sampling twice as fast.
  Workspace work;
  for (TokenId token = 0; !is_bpe_ && token < vocabulary_size_; ++token)
    symbols_[token].lattice = build_lattice({&token, 1}, work);
}

// A "word" here is a run of tokens that no piece could reach across, so each is split by itself.
TokenIds SubwordSampler::resplit(std::span<const TokenId> tokens, Random& random) const {
  thread_local Workspace work;
  work.merges_until_drop = merges_until_next_drop(random);
  TokenIds result;
  result.reserve(2 * tokens.size());
  while (!tokens.empty()) {
    size_t length = 1;
    while (length < tokens.size() && may_join(tokens[length - 1], tokens[length])) ++length;
    const std::span word = tokens.first(length);
    tokens = tokens.subspan(length);

    work.split.clear();
    if (is_bpe_) {
      merge_with_dropout(word, work, random);
    } else {
      draw(length == 1 ? symbols_[word[0]].lattice : build_lattice(word, work), work.split, random);
    }
    const bool is_new = !work.split.empty() && std::ranges::max(work.split) < vocabulary_size_;
    for (const TokenId token : is_new ? std::span<const TokenId>(work.split) : word)
      result.push_back(token);
  }
  return result;
}

void SubwordSampler::spell(std::span<const TokenId> word, TokenIds& characters) const {
  characters.clear();
  for (const TokenId token : word) {
    for (const TokenId character : symbols_[token].characters) characters.push_back(character);
  }
}

bool SubwordSampler::may_join(TokenId left, TokenId right) const {
  const std::vector<TokenId>& before = symbols_[left].characters;
  const std::vector<TokenId>& after = symbols_[right].characters;
  return !before.empty() && !after.empty() &&
         neighbours_.find(before.back(), after.front()) != PairTable::kAbsent;
}

// Geometric, which saves drawing a number for each merge.
int64_t SubwordSampler::merges_until_next_drop(Random& random) const {
  return static_cast<int64_t>(std::min(std::log1p(-random.uniform()) / log_keep_, 1e15));
}

void SubwordSampler::merge_with_dropout(std::span<const TokenId> word, Workspace& work,
                                        Random& random) const {
  // Without a drop, BPE would come to the stored tokens again. Each merge removes one symbol, which
  // gives the number of merges that this would take.
  int64_t stored_merges = 0;
  for (const TokenId token : word)
    stored_merges += std::max<int64_t>(std::ssize(symbols_[token].characters) - 1, 0);
  if (work.merges_until_drop >= stored_merges) {
    work.merges_until_drop -= stored_merges;
    return;
  }
  TokenIds& split = work.split;
  spell(word, split);
  std::vector<Workspace::Merge>& merges = work.merges;
  const auto merge_at = [&](size_t i) -> Workspace::Merge {
    const TokenId symbol = joined_.find(split[i], split[i + 1]);
    return {symbol,
            symbol == PairTable::kAbsent ? -INFINITY : static_cast<float>(symbols_[symbol].weight)};
  };
  merges.resize(split.size() - 1);
  for (size_t i = 0; i < merges.size(); ++i) merges[i] = merge_at(i);
  while (!merges.empty()) {
    const auto best = std::ranges::max_element(merges, {}, &Workspace::Merge::score);
    if (std::isinf(best->score)) return;
    if (work.merges_until_drop-- == 0) {
      best->score = -INFINITY;
      work.merges_until_drop = merges_until_next_drop(random);
      continue;
    }
    const size_t at = best - merges.begin();
    split[at] = best->symbol;
    split.erase(split.begin() + at + 1);
    merges.erase(best);
    if (at > 0) merges[at - 1] = merge_at(at - 1);
    if (at < merges.size()) merges[at] = merge_at(at);
  }
}

// Sums the weights of all splits from the word's end.
const SubwordSampler::Lattice& SubwordSampler::build_lattice(std::span<const TokenId> word,
                                                             Workspace& work) const {
  spell(word, work.characters);
  const auto length = static_cast<int32_t>(work.characters.size());
  std::vector<Lattice::Edge>& edges = work.lattice.edges;
  edges.clear();
  work.first_edges.assign(length + 1, Lattice::kEnd);
  work.totals.assign(length + 1, 0);
  work.totals[length] = 1;
  for (int32_t begin = length - 1; begin >= 0; --begin) {
    work.first_edges[begin] = static_cast<int32_t>(edges.size());
    double& total = work.totals[begin];
    TokenId symbol = work.characters[begin];
    for (int32_t end = begin + 1; symbol != PairTable::kAbsent; ++end) {
      const double weight = symbols_[symbol].weight * work.totals[end];
      if (weight > 0) edges.push_back({symbol, work.first_edges[end], total += weight});
      symbol = end < length ? joined_.find(symbol, work.characters[end]) : PairTable::kAbsent;
    }
    for (Lattice::Edge& edge : std::span(edges).subspan(work.first_edges[begin]))
      edge.cumulative_probability /= total;
  }
  // The weights underflow only at an α so large that the stored split is all but certain, or in a
  // word of hundreds of pieces.
  work.lattice.first_edge = std::isnormal(work.totals[0]) ? work.first_edges[0] : Lattice::kEnd;
  return work.lattice;
}

void SubwordSampler::draw(const Lattice& lattice, TokenIds& split, Random& random) {
  for (int32_t at = lattice.first_edge; at != Lattice::kEnd; at = lattice.edges[at].next_edge) {
    const double drawn = random.uniform();
    while (lattice.edges[at].cumulative_probability <= drawn) ++at;
    split.push_back(lattice.edges[at].symbol);
  }
}

}  // namespace attend
