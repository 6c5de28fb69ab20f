#include "decode/translator.h"

#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "core/arithmetic.h"

namespace attend {
namespace {

// A step of search is too small to share well among a CPU's threads. Where there are batches
// enough, each thread takes whole ones instead.
void for_each_batch(int64_t batches, at::Device device, const std::function<void(int64_t)>& work) {
  const int64_t threads = at::get_num_threads();
  std::atomic<int64_t> next = 0;
  const auto take_batches = [&] {
    for (int64_t batch = next++; batch < batches; batch = next++) work(batch);
  };
  if (!device.is_cpu() || batches < 2 * threads) return take_batches();
  at::parallel_for(0, threads, 1, [&](int64_t /*begin*/, int64_t /*end*/) { take_batches(); });
}

}  // namespace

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

  std::vector<PackedSentences> batches;
  std::vector<size_t> firsts;  // of each batch, in `order`
  for (size_t i = 0; i < order.size(); ++i) {
    const Sentence& source = sources[order[i]];
    if (i == 0 ||
        (batches.back().size() + std::ssize(source) + 1) * options_.beam > batch_tokens_) {
      batches.emplace_back();
      firsts.push_back(i);
    }
    batches.back().add(source, end_id_);
  }

  std::vector<Hypothesis> results(sources.size());
  std::mutex mutex;
  int64_t finished = std::ssize(sources) - std::ssize(order);
  for_each_batch(std::ssize(batches), models_.front()->device(), [&](int64_t batch) {
    std::vector<Hypothesis> best = translate_batch(batches[batch]);
    const std::scoped_lock lock(mutex);
    for (size_t i = 0; i < best.size(); ++i) results[order[firsts[batch] + i]] = std::move(best[i]);
    finished += std::ssize(best);
    if (done) done(finished);
  });
  return results;
}

std::vector<Hypothesis> Translator::translate_batch(const PackedSentences& sources) const {
  const at::NoGradGuard no_gradients;
  const Sentences source = Inputs({.source = sources}).to(models_.front()->device()).source();
  std::vector<DecoderCache> caches;
  caches.reserve(models_.size());
  for (const Transformer* model : models_) caches.push_back(model->start_decoding(source));

  const auto next_token = [&](std::span<const Continuation> hypotheses) {
    const auto logits_of = [&](size_t i) {
      return models_[i]->logits(models_[i]->decode_step(hypotheses, caches[i]));
    };
    if (models_.size() == 1) return logits_of(0);
    at::Tensor log_sum = logits_of(0).log_softmax(1);
    for (size_t i = 1; i < models_.size(); ++i)
      log_sum = log_sum.logaddexp(logits_of(i).log_softmax(1));
    return log_sum;
  };

  std::vector<int64_t> limits(sources.sentences());
  for (size_t i = 0; i < limits.size(); ++i) {
    const int64_t input_length = sources.offsets[i + 1] - sources.offsets[i] - 1;
    limits[i] = std::min(input_length + options_.extra_length, longest_input());
  }
  return beam_search(next_token, limits, end_id_, options_, models_.front()->kernels());
}

}  // namespace attend
