#pragma once

#include <bit>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "comm/world.h"
#include "data/dataset.h"
#include "decode/translator.h"
#include "score/bleu.h"

// How the ranks go through a validation set together.
namespace attend {

// One rank's pairs of one round.
struct ValidationShare {
  std::vector<TokenIds> sources;
  std::vector<TokenIds> targets;
  std::vector<std::string> references;  // as they are scored: in whole words, without a tag
  std::vector<TokenIds> languages;      // the prefixes that a model such as M2M-100 is told
};

// The pairs that all ranks take together between two chances to stop.
int64_t pairs_a_round(const World& world, at::Device device);

struct RoundOptions {
  int64_t most_pairs;  // of a larger set, only this many pairs are taken, evenly spaced
  int64_t pairs_a_round;
  std::function<bool()> is_stopping;  // all ranks call it together before each round
};

// Calls `work` with this rank's share of each round. Returns false if is_stopping() ended it early.
bool for_each_round(const World& world, const ValidationSet& set, const Vocabulary& target,
                    const RoundOptions& options,
                    const std::function<void(const ValidationShare&)>& work);

// A translation as it is scored.
std::string scored_text(const Hypothesis& translation, const Vocabulary& target);

BleuTokens tokenizer_for(const ValidationSet& set, TokenizerChoice choice);

// `Counts` is a struct of int64_t alone, such as BleuCounts.
template <class Counts>
Counts sum_over_ranks(World& world, const Counts& counts) {
  auto words = std::bit_cast<std::array<int64_t, sizeof(Counts) / sizeof(int64_t)>>(counts);
  std::vector<double> sums(words.begin(), words.end());
  world.sum(sums);
  std::ranges::copy(sums, words.begin());
  return std::bit_cast<Counts>(words);
}

}  // namespace attend
