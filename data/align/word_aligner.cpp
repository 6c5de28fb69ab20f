#include "data/align/word_aligner.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/threads.h"

namespace attend {
namespace {

// Counts are whole numbers of this unit, so that the order of adding does not matter.
constexpr float kCountUnit = 1.0F / (1 << 16);

uint64_t key_of_pair(uint32_t source, uint32_t target) {
  return uint64_t{source} << 32 | target;
}

// How often each jump from -kReach to kReach was seen, and then any longer one.
using JumpCounts = std::array<int64_t, 2 * Jumps::kReach + 2>;

// Without counts, a jump is likelier the nearer it is to one word forward.
Jumps jumps_from(const JumpCounts& counts) {
  constexpr float kJumpsOfPrior = 200;
  Jumps jumps{.far = static_cast<float>(counts.back()) + kJumpsOfPrior};
  for (int64_t i = 0; i < std::ssize(jumps.near); ++i) {
    const auto distance = static_cast<float>(std::abs(i - Jumps::kReach - 1));
    jumps.near[i] = static_cast<float>(counts[i]) + kJumpsOfPrior / (1 + distance * distance);
  }
  const float total = std::reduce(jumps.near.begin(), jumps.near.end(), jumps.far);
  for (float& weight : jumps.near) weight /= total;
  jumps.far /= total;
  return jumps;
}

void count_jumps(const Emissions& posteriors, JumpCounts& counts) {
  int64_t last = -1;
  for (auto row = posteriors.linked.begin(); row != posteriors.linked.end();
       row += posteriors.states) {
    const auto best = std::max_element(row, row + posteriors.states);
    if (*best < 0.4F) continue;
    const int64_t jump = (best - row) - std::exchange(last, best - row);
    ++(std::abs(jump) <= Jumps::kReach ? counts[Jumps::kReach + jump] : counts.back());
  }
}

// Calls visit(i, j, a, b) for source part i and target part j, with the link's probabilities in the
// two directions.
template <class Visit>
void for_each_link(const BothSides<Emissions>& posteriors, Visit visit) {
  const int64_t sources = posteriors.target.states;
  const int64_t targets = posteriors.source.states;
  for (int32_t i = 0; i < sources; ++i) {
    for (int32_t j = 0; j < targets; ++j) {
      visit(i, j, posteriors.source.linked[i * targets + j],
            posteriors.target.linked[j * sources + i]);
    }
  }
}

}  // namespace

KeyedPair keys_of(const PairParts& pair) {
  KeyedPair keys;
  for (const Side side : kSides) {
    keys[side].resize(pair[side].size());
    std::ranges::transform(pair[side], keys[side].begin(), &WordPart::key);
  }
  return keys;
}

struct WordAligner::Counts {
  boost::unordered_flat_map<uint64_t, int64_t> links;  // in kCountUnit
  BothSides<boost::unordered_flat_map<uint32_t, int64_t>> uses;
  BothSides<JumpCounts> jumps;

  void add(const Counts& other) {
    for (const auto& [key, count] : other.links) links[key] += count;
    for (const Side side : kSides) {
      for (const auto& [key, count] : other.uses[side]) uses[side][key] += count;
      for (size_t i = 0; i < jumps[side].size(); ++i) jumps[side][i] += other.jumps[side][i];
    }
  }
};

// The first round knows no word, and so links each word to those near its place. Frequent words are
// soon learned from a small part of the text, and make the rounds over all of it sharper.
WordAligner::WordAligner(std::span<const KeyedPair> pairs, Effort effort)
    : jumps_{jumps_from({}), jumps_from({})} {
  constexpr int64_t kFewestPairs = 2000;
  std::vector<int64_t> strides{16, 16, 8, 4, 2};
  strides.resize(strides.size() + effort.full_rounds, 1);
  for (int64_t stride : strides) {
    stride = std::clamp<int64_t>(std::ssize(pairs) / kFewestPairs, 1, stride);
    std::vector<Counts> counts(effort.threads);
    on_threads(effort.threads, [&](int64_t thread) {
      for (int64_t i = thread * stride; i < std::ssize(pairs); i += effort.threads * stride)
        count(pairs[i], counts[thread]);
    });
    for (; counts.size() > 1; counts.pop_back()) counts.front().add(counts.back());
    estimate(counts.front());
  }
}

// A weight is p(word | state) / p(word). It is smoothed towards 1, which is all that is known of a
// pair of rare words.
[[gnu::flatten]] const BothSides<Emissions>* WordAligner::posteriors_of(
    const KeyedPair& pair) const {
  constexpr float kUsesOfPrior = 2;
  constexpr float kUnlinkedShareOfPrior = 0.2;
  constexpr float kCountOfSameKey = 1;  // names, numbers and cognates
  struct Word {
    float inverse_frequency, inverse_linked;
  };
  thread_local BothSides<Emissions> emissions;
  thread_local BothSides<std::vector<Word>> words;
  for (const Side side : kSides) {
    if (pair[side].empty() || std::ssize(pair[side]) > kMostParts) return nullptr;
    emissions[side].states = std::ssize(pair[other(side)]);
    emissions[side].linked.resize(pair.source.size() * pair.target.size());
    emissions[side].unlinked.clear();
    words[side].clear();
    for (const uint32_t key : pair[side]) {
      const auto found = words_[side].find(key);
      const auto [uses, linked] = found == words_[side].end() ? WordCounts() : found->second;
      words[side].push_back({all_uses_[side] / (uses + 1), 1 / (linked + kUsesOfPrior)});
      emissions[side].unlinked.push_back(
          (std::max(uses - linked, 0.01F * uses) + kUnlinkedShareOfPrior * kUsesOfPrior) /
          (uses + kUsesOfPrior));
    }
  }
  for (size_t i = 0; i < pair.source.size(); ++i) {
    for (size_t j = 0; j < pair.target.size(); ++j) {
      const auto found = links_.find(key_of_pair(pair.source[i], pair.target[j]));
      const float count = (found == links_.end() ? 0 : found->second) +
                          (pair.source[i] == pair.target[j] ? kCountOfSameKey : 0);
      const auto weight = [&](const Word& observed, const Word& state) {
        return (count * observed.inverse_frequency + kUsesOfPrior) * state.inverse_linked;
      };
      emissions.source.linked[i * pair.target.size() + j] =
          weight(words.source[i], words.target[j]);
      emissions.target.linked[j * pair.source.size() + i] =
          weight(words.target[j], words.source[i]);
    }
  }
  for (const Side side : kSides) replace_with_posteriors(emissions[side], jumps_[side]);
  return &emissions;
}

[[gnu::flatten]] void WordAligner::count(const KeyedPair& pair, Counts& counts) const {
  constexpr float kLeastProbability = 0.02;
  const BothSides<Emissions>* const posteriors = posteriors_of(pair);
  if (posteriors == nullptr) return;
  for_each_link(*posteriors, [&](int32_t i, int32_t j, float one, float another) {
    if (one * another < kLeastProbability * kLeastProbability) return;
    counts.links[key_of_pair(pair.source[i], pair.target[j])] +=
        static_cast<int64_t>(std::sqrt(one * another) / kCountUnit);
  });
  for (const Side side : kSides) {
    for (const uint32_t key : pair[side]) ++counts.uses[side][key];
    count_jumps((*posteriors)[side], counts.jumps[side]);
  }
}

void WordAligner::estimate(const Counts& counts) {
  constexpr float kDiscount = 0.1;  // drops most pairs of words that have met only by chance
  BothSides<boost::unordered_flat_map<uint32_t, int64_t>> linked;
  links_ = {};
  for (const auto& [key, count] : counts.links) {
    linked.source[key >> 32] += count;
    linked.target[static_cast<uint32_t>(key)] += count;
    if (const float kept = static_cast<float>(count) * kCountUnit - kDiscount; kept > 0)
      links_[key] = kept;
  }
  for (const Side side : kSides) {
    int64_t all_uses = 0;
    for (const auto& [key, uses] : counts.uses[side]) {
      words_[side][key] = {static_cast<float>(uses),
                           static_cast<float>(linked[side][key]) * kCountUnit};
      all_uses += uses;
    }
    all_uses_[side] = static_cast<float>(all_uses);
    jumps_[side] = jumps_from(counts.jumps[side]);
  }
}

Links WordAligner::align(const KeyedPair& pair, float least_probability,
                         Side learned_source) const {
  Links links;
  if (learned_source == Side::kTarget) {
    for (const Link link : align({pair.target, pair.source}, least_probability))
      links.push_back({link.target, link.source});
    std::ranges::stable_sort(links, {}, &Link::source);
    return links;
  }
  if (const BothSides<Emissions>* const posteriors = posteriors_of(pair)) {
    for_each_link(*posteriors, [&](int32_t i, int32_t j, float one, float another) {
      if (one + another >= 2 * least_probability) links.push_back({i, j});
    });
  }
  return links;
}

}  // namespace attend
