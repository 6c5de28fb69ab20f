#include "train/validation/length_penalty.h"

#include <algorithm>
#include <array>

namespace attend {
namespace {

// Nearest to the usual 1 first, so that it wins a tie.
constexpr std::array kAlphas{1.0, 0.8, 1.2, 0.6, 1.4, 0.4, 1.6, 1.8, 2.0};

using CountsByAlpha = std::array<BleuCounts, kAlphas.size()>;

void search_and_count(const Translator& translator, const Vocabulary& target,
                      const ValidationShare& share, BleuTokens tokenizer, CountsByAlpha& counts) {
  const std::vector<Hypotheses> found = translator.n_best(share.sources, {}, share.languages);
  for (size_t pair = 0; pair < found.size(); ++pair) {
    std::map<TokenIds, BleuCounts> counted;  // most alphas agree
    for (size_t alpha = 0; alpha < found[pair].size(); ++alpha) {
      const Hypothesis& best = found[pair][alpha];
      const auto [entry, is_new] = counted.try_emplace(best.tokens);
      if (is_new) {
        entry->second = count_bleu(scored_text(best, target), {&share.references[pair], 1},
                                   {.tokens = tokenizer});
      }
      counts[alpha] += entry->second;
    }
  }
}

}  // namespace

int64_t pairs_to_tune_on(const ValidationSet& set, double trained_tokens) {
  constexpr int64_t kSmallestSet = 100;
  constexpr double kFewestPairs = 256;
  constexpr double kShareOfTrainedTokens = 0.0025;  // to search a token takes as long as to train 7
  const int64_t pairs = set.pairs.pairs();
  if (pairs < kSmallestSet) return 0;
  const double tokens_a_pair = 1 + 1.0 * set.pairs.tokens(Side::kTarget) / pairs;
  return std::min<int64_t>(
      pairs, std::max(kFewestPairs, kShareOfTrainedTokens * trained_tokens / tokens_a_pair));
}

std::optional<double> tune_length_penalty(World& world, Replica& replica,
                                          const Vocabularies& vocabularies,
                                          std::span<const ValidationSet* const> sets,
                                          double trained_tokens, ValidationOptions options) {
  const Translator translator({&replica.model()}, vocabularies,
                              {.penalty = LengthPenalty::kPower,
                               .trial_alphas = {kAlphas.begin(), kAlphas.end()},
                               .lengths = options.search.lengths});
  std::array<double, kAlphas.size()> scores{};
  for (const ValidationSet* set : sets) {
    const BleuTokens tokenizer = tokenizer_for(*set, options.tokenizer);
    CountsByAlpha counts{};
    const auto add = [&](const ValidationShare& share) {
      replica.retry_without_graphs(
          [&] { search_and_count(translator, vocabularies.target(), share, tokenizer, counts); });
    };
    options.rounds.most_pairs = pairs_to_tune_on(*set, trained_tokens / sets.size());
    if (!for_each_round(world, *set, vocabularies.target(), options.rounds, add)) return {};
    counts = sum_over_ranks(world, counts);
    for (size_t i = 0; i < scores.size(); ++i) scores[i] += bleu_score(counts[i]);
  }
  return kAlphas[std::ranges::max_element(scores) - scores.begin()];
}

}  // namespace attend
