#include "train/validation/validation.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/zeros.h>

#include "model/loss/objective.h"
#include "score/chrf.h"

namespace attend {
namespace {

double summed_nll(const Transformer& model, const ValidationShare& share, int64_t batch_tokens) {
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
                         const ValidationShare& share, const SearchOptions& search,
                         BleuTokens tokenizer, Counts& counts) {
  const std::vector<Hypothesis> translations =
      Translator({&model}, vocabularies, search).translate(share.sources, share.languages);
  for (size_t i = 0; i < translations.size(); ++i) {
    const std::string output = scored_text(translations[i], vocabularies.target());
    counts.bleu += count_bleu(output, {&share.references[i], 1}, {.tokens = tokenizer});
    counts.chrf += count_chrf(output, {&share.references[i], 1});
  }
}

}  // namespace

std::optional<ValidationResult> validate(World& world, Replica& replica,
                                         const Vocabularies& vocabularies, const ValidationSet& set,
                                         const ValidationOptions& options) {
  const Transformer& model = replica.model();
  const BleuTokens tokenizer = tokenizer_for(set, options.tokenizer);
  std::array<double, 2> sums{};
  auto& [nll, tokens] = sums;
  Counts counts;
  const auto add = [&](const ValidationShare& share) {
    for (const TokenIds& target : share.targets) tokens += target.size() + 1;
    replica.retry_without_graphs(
        [&] { nll += summed_nll(model, share, options.micro_batch_tokens); });
    if (options.search.beam == 0 || !std::isfinite(nll)) return;
    replica.retry_without_graphs([&] {
      translate_and_count(model, vocabularies, share, options.search, tokenizer, counts);
    });
  };
  if (!for_each_round(world, set, vocabularies.target(), options.rounds, add)) return {};
  world.sum(sums);
  ValidationResult result{set.name, nll / tokens};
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
