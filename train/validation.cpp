#include "train/validation.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/zeros.h>

#include <array>
#include <bit>

#include "core/base/arithmetic.h"
#include "core/base/utf8.h"
#include "data/vocabulary/word_list.h"
#include "decode/translator.h"
#include "model/loss/objective.h"
#include "score/chrf.h"
#include "score/diagnosis.h"

namespace attend {
namespace {

struct Share {
  std::vector<TokenIds> sources;
  std::vector<TokenIds> targets;
  std::vector<std::string> references;
};

Share share_of(const ValidationSet& set, Range round, const World& world) {
  Share share;
  for (int64_t pair = round.begin + world.rank(); pair < round.end; pair += world.size()) {
    share.sources.push_back(set.pairs.sentence(pair, Side::kSource));
    share.targets.push_back(set.pairs.sentence(pair, Side::kTarget));
    share.references.push_back(set.references[pair]);
  }
  return share;
}

double summed_nll(const Transformer& model, const Share& share, int64_t batch_tokens) {
  const at::NoGradGuard no_gradients;
  at::Tensor sums = at::zeros({2}, at::dtype(at::kDouble).device(model.device()));
  for (size_t next = 0; next < share.sources.size();) {
    PackedBatch batch;
    for (; next < share.sources.size() &&
           std::max(batch.source.size(), batch.target.size()) < batch_tokens;
         ++next) {
      batch.source.add(share.sources[next], model.tokens().end.source);
      batch.target.add(share.targets[next], model.tokens().end.target);
    }
    Objective(/*label_smoothing=*/0)
        .forward_backward(model, Inputs(batch).to(model.device()), sums);
  }
  return sums[1].item<double>();
}

struct Counts {
  BleuCounts bleu{};
  ChrfCounts chrf;
};

void translate_and_count(const Transformer& model, const Vocabularies& vocabularies,
                         const Share& share, const SearchOptions& search, BleuTokens tokenizer,
                         Counts& counts) {
  const Vocabulary& target = vocabularies.target();
  std::vector<TokenIds> languages;  // which a model such as M2M-100 is told
  languages.reserve(share.targets.size());
  for (const TokenIds& reference : share.targets)
    languages.push_back(target.language_of(reference));
  const std::vector<Hypothesis> translations =
      Translator({&model}, vocabularies, search).translate(share.sources, languages);
  const auto in_words = [&](const std::string& text) {
    return composed(in_whole_words(text, target));
  };
  for (size_t i = 0; i < translations.size(); ++i) {
    const std::string reference = in_words(std::string(after_tag(
        share.references[i], languages[i].empty() ? "" : first_word(share.references[i]))));
    const std::string output = in_words(target.decode(translations[i].tokens));
    counts.bleu += count_bleu(output, {&reference, 1}, {.tokens = tokenizer});
    counts.chrf += count_chrf(output, {&reference, 1});
  }
}

Counts sum_over_ranks(World& world, const Counts& counts) {
  auto words = std::bit_cast<std::array<int64_t, sizeof(Counts) / sizeof(int64_t)>>(counts);
  std::vector<double> sums(words.begin(), words.end());
  world.sum(sums);
  std::ranges::copy(sums, words.begin());
  return std::bit_cast<Counts>(words);
}

BleuTokens tokenizer_for(const ValidationSet& set, TokenizerChoice choice) {
  switch (choice) {
    case TokenizerChoice::k13a:
      return BleuTokens::k13a;
    case TokenizerChoice::kZh:
      return BleuTokens::kZh;
    case TokenizerChoice::kChar:
      return BleuTokens::kChar;
    case TokenizerChoice::kIntl:
      return BleuTokens::kIntl;
    case TokenizerChoice::kAuto:
      break;
  }
  return fitting_tokenizer(set.references);
}

}  // namespace

std::optional<ValidationResult> validate(World& world, Replica& replica,
                                         const Vocabularies& vocabularies, const ValidationSet& set,
                                         const ValidationOptions& options,
                                         const std::function<bool()>& is_stopping) {
  const Transformer& model = replica.model();
  const int64_t pairs_a_round = (model.device().is_cpu() ? 128 : 1024) * world.size();
  const BleuTokens tokenizer = tokenizer_for(set, options.tokenizer);
  double nll = 0;
  Counts counts;
  for (int64_t first = 0; first < set.pairs.pairs(); first += pairs_a_round) {
    if (is_stopping()) return {};
    const Share share =
        share_of(set, {first, std::min(first + pairs_a_round, set.pairs.pairs())}, world);
    replica.retry_without_graphs(
        [&] { nll += summed_nll(model, share, options.micro_batch_tokens); });
    if (options.search.beam == 0 || !std::isfinite(nll)) continue;
    replica.retry_without_graphs([&] {
      translate_and_count(model, vocabularies, share, options.search, tokenizer, counts);
    });
  }
  world.sum({&nll, 1});
  ValidationResult result{set.name, nll / (set.pairs.tokens(Side::kTarget) + set.pairs.pairs())};
  if (options.search.beam > 0 && std::isfinite(nll)) {
    counts = sum_over_ranks(world, counts);
    result.bleu = bleu_score(counts.bleu);
    result.chrf = chrf_score(counts.chrf);
    result.tokenizer = tokenizer;
  }
  return result;
}

double ValidationResult::cost(BestBy metric) const {
  return metric == BestBy::kNll ? nll : -(metric == BestBy::kBleu ? bleu : chrf).value_or(NAN);
}

const ValidationResult& choose_result(const std::string& best_on,
                                      std::vector<ValidationResult>& results) {
  if (best_on == kFirstSet || results.size() == 1) return results.front();
  if (best_on != kMeanOfSets) return *std::ranges::find(results, best_on, &ValidationResult::set);
  const auto mean_of = [&](BestBy metric) {
    double sum = 0;
    for (const ValidationResult& result : results) sum += result.cost(metric);
    return sum / results.size();
  };
  ValidationResult mean{kMeanOfSets, mean_of(BestBy::kNll)};
  if (std::isfinite(mean_of(BestBy::kBleu))) {
    mean.bleu = -mean_of(BestBy::kBleu);
    mean.chrf = -mean_of(BestBy::kChrf);
  }
  return results.emplace_back(mean);
}

}  // namespace attend
