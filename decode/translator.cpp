#include "decode/translator.h"

#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <cmath>

namespace attend {

Translator::Translator(std::vector<const Transformer*> models, TokenId end_id,
                       const SearchOptions& options, int64_t batch_tokens)
    : models_(std::move(models)), end_id_(end_id), options_(options), batch_tokens_(batch_tokens) {
  if (batch_tokens_ == 0) batch_tokens_ = models_.front()->device().is_cpu() ? 4096 : 32768;
}

int64_t Translator::longest_input() const {
  int64_t limit = INT64_MAX;
  for (const Transformer* model : models_) limit = std::min(limit, model->config().length_limit());
  return limit - 1;
}

std::vector<Hypothesis> Translator::translate(std::span<const Sentence> sources,
                                              const std::function<void(int64_t)>& done) const {
  // Nothing is padded, but sentences of like length end together, which keeps the batches full.
  std::vector<size_t> order;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!sources[i].empty()) order.push_back(i);
  }
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return sources[i].size(); });

  std::vector<Hypothesis> results(sources.size());
  for (size_t next = 0, end = 0; next < order.size();) {
    PackedSentences batch;
    do {
      batch.add(sources[order[end++]], end_id_);
    } while (end < order.size() &&
             (batch.size() + std::ssize(sources[order[end]]) + 1) * options_.beam <= batch_tokens_);
    for (Hypothesis& best : translate_batch(batch)) results[order[next++]] = std::move(best);
    if (done) done(static_cast<int64_t>(next + sources.size() - order.size()));
  }
  return results;
}

std::vector<Hypothesis> Translator::translate_batch(const PackedSentences& sources) const {
  const at::NoGradGuard no_gradients;
  const Sentences source = Inputs({.source = sources}).to(models_.front()->device()).source();
  std::vector<DecoderCache> caches;
  caches.reserve(models_.size());
  for (const Transformer* model : models_) caches.push_back(model->start_decoding(source));

  const auto next_token = [&](std::span<const Continuation> hypotheses) {
    at::Tensor log_sum;
    for (size_t i = 0; i < models_.size(); ++i) {
      const at::Tensor hidden = models_[i]->decode_step(hypotheses, caches[i]);
      const at::Tensor log_probabilities = models_[i]->logits(hidden).log_softmax(1);
      log_sum = i == 0 ? log_probabilities : log_sum.logaddexp(log_probabilities);
    }
    return models_.size() == 1 ? log_sum : log_sum.sub(std::log(models_.size()));
  };

  std::vector<int64_t> limits(sources.sentences());
  for (size_t i = 0; i < limits.size(); ++i) {
    const int64_t input_length = sources.offsets[i + 1] - sources.offsets[i] - 1;
    limits[i] = std::min(input_length + options_.extra_length, longest_input());
  }
  return beam_search(next_token, limits, end_id_, options_);
}

}  // namespace attend
