#include "data/filter/lexicon.h"

#include <algorithm>
#include <cmath>

namespace attend {
namespace {

uint64_t key_of_link(uint32_t source, uint32_t target) {
  return uint64_t{source} << 32 | target;
}

// Calls visit(i, j, prior) for source word i and target word j, if they are near enough to be
// linked. The prior is 1 on the diagonal and falls away from it. It is not normalized.
template <class Visit>
void for_each_cell(const StemPair& pair, int64_t reach, Visit visit) {
  constexpr float kSharpness = 5;
  const int64_t sources = std::ssize(pair.source);
  const int64_t targets = std::ssize(pair.target);
  const float step = 1.0F / static_cast<float>(targets);
  for (int64_t i = 0; i < sources; ++i) {
    const float place = (static_cast<float>(i) + 0.5F) / static_cast<float>(sources);
    const int64_t middle = i * targets / sources;
    const int64_t end = std::min(targets, middle + reach + 1);
    for (int64_t j = std::max<int64_t>(0, middle - reach); j < end; ++j) {
      const float distance = kSharpness * ((static_cast<float>(j) + 0.5F) * step - place);
      visit(i, j, 1 / (1 + distance * distance));
    }
  }
}

}  // namespace

StemPair stems_of(const BothSides<ScannedSentence>& pair) {
  StemPair stems;
  for (const Side side : kSides) {
    stems[side].reserve(pair[side].words.size());
    for (const Word& word : pair[side].words) stems[side].push_back(word.stem);
  }
  return stems;
}

// The possible links of one pair.
struct Lexicon::Grid {
  struct Cell {
    int32_t source, target;  // the words' places
    float weight;            // the prior times the lift
    const Link* link;        // null for an unknown stem that both sides have
  };
  struct Row {
    float priors = 0;    // over all of the word's cells
    float weights = 0;   // over those in `cells`
    float unlinked = 1;  // Stem::unlinked_share

    bool is_known() const { return unlinked < 0.9F; }
    // p(word | the other side) / p(word)
    float lift() const { return unlinked + (priors > 0 ? weights / priors : 0); }
  };

  std::vector<Cell> cells;
  BothSides<std::vector<Row>> rows;  // [words]
};

Lexicon::Lexicon(std::span<const StemPair> pairs) {
  constexpr int kRounds = 2;        // more do not tell pairs apart any better
  constexpr float kDiscount = 0.3;  // so that one meeting of two rare words proves little
  for (const StemPair& pair : pairs) {
    for (const Side side : kSides) {
      for (const uint32_t stem : pair[side]) ++stems_[side][stem].uses;
      words_ += static_cast<float>(pair[side].size()) / 2;
    }
  }
  for (const StemPair& pair : pairs) count_neighbours(pair);
  estimate(0);
  Grid grid;
  for (int round = 1; round <= kRounds; ++round) {
    for (const StemPair& pair : pairs) count_links(pair, grid);
    estimate(round == kRounds ? kDiscount : 0);
  }
}

void Lexicon::fill(const StemPair& pair, Grid& grid) const {
  constexpr int64_t kReach = 30;
  // A name or a number that the model has never seen is explained by itself on the other side.
  constexpr float kLiftOfSameStem = 1000;
  grid.cells.clear();
  for (const Side side : kSides) {
    grid.rows[side].assign(pair[side].size(), {});
    for (size_t i = 0; i < pair[side].size(); ++i) {
      const auto known = stems_[side].find(pair[side][i]);
      if (known != stems_[side].end()) grid.rows[side][i].unlinked = known->second.unlinked_share;
    }
  }
  for_each_cell(pair, kReach, [&](int64_t i, int64_t j, float prior) {
    grid.rows.source[i].priors += prior;
    grid.rows.target[j].priors += prior;
    const auto found = links_.find(key_of_link(pair.source[i], pair.target[j]));
    const Link* link = found == links_.end() ? nullptr : &found->second;
    if (link == nullptr && (pair.source[i] != pair.target[j] || grid.rows.source[i].is_known() ||
                            grid.rows.target[j].is_known())) {
      return;
    }
    const float weight = prior * (link != nullptr ? link->lift : kLiftOfSameStem);
    grid.cells.push_back({static_cast<int32_t>(i), static_cast<int32_t>(j), weight, link});
    grid.rows.source[i].weights += weight;
    grid.rows.target[j].weights += weight;
  });
}

// The first guess: a word is linked to all words near its place.
void Lexicon::count_neighbours(const StemPair& pair) {
  constexpr int64_t kReach = 8;
  const float share = 2.0F / static_cast<float>(std::max(pair.source.size(), pair.target.size()));
  for_each_cell(pair, kReach, [&](int64_t i, int64_t j, float prior) {
    links_[key_of_link(pair.source[i], pair.target[j])].count += prior * share;
  });
}

void Lexicon::count_links(const StemPair& pair, Grid& grid) {
  fill(pair, grid);
  for (const auto& [i, j, weight, link] : grid.cells) {
    if (link == nullptr) continue;
    const Grid::Row& source = grid.rows.source[i];
    const Grid::Row& target = grid.rows.target[j];
    // The geometric mean of the link's probabilities in the two directions.
    link->count +=
        weight / std::sqrt(source.priors * source.lift() * target.priors * target.lift());
  }
}

void Lexicon::estimate(float discount) {
  constexpr float kLeastCount = 0.1;
  constexpr float kUnlinkedUsesOfPrior = 2;  // so that a rare word need not be explained
  constexpr float kLeastUnlinkedShare = 0.05;
  BothSides<boost::unordered_flat_map<uint32_t, float>> linked;
  decltype(links_) kept;
  for (const auto& [key, link] : links_) {
    const BothSides<uint32_t> stem{static_cast<uint32_t>(key >> 32), static_cast<uint32_t>(key)};
    const float count = link.count - discount;
    if (count < kLeastCount) continue;
    const float lift =
        count * words_ / (stems_.source[stem.source].uses * stems_.target[stem.target].uses);
    if (lift < 1) continue;  // the two meet less often than by chance
    kept[key] = {lift};
    for (const Side side : kSides) linked[side][stem[side]] += count;
  }
  links_ = std::move(kept);
  for (const Side side : kSides) {
    for (auto& [stem, known] : stems_[side]) {
      known.unlinked_share = std::max(kLeastUnlinkedShare,
                                      1 - linked[side][stem] / (known.uses + kUnlinkedUsesOfPrior));
    }
  }
}

void Lexicon::explain(const StemPair& pair, WordEvidence& evidence) const {
  thread_local Grid grid;
  fill(pair, grid);
  for (const Side side : kSides) {
    evidence[side].clear();
    for (const Grid::Row& row : grid.rows[side]) evidence[side].push_back(std::log(row.lift()));
  }
}

}  // namespace attend
