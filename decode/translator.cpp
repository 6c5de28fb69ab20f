#include "decode/translator.h"

#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>

#include "decode/target_probabilities.h"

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

Translator::Translator(std::vector<const Transformer*> models, const Vocabularies& vocabularies,
                       const SearchOptions& options, int64_t batch_tokens,
                       const Shortlist* shortlist)
    : models_(std::move(models)),
      vocabularies_(vocabularies),
      shortlist_(models_.size() == 1 ? shortlist : nullptr),
      rules_(vocabularies, options.bans, models_.front()->tokens().masked),
      options_(options),
      batch_tokens_(batch_tokens) {
  if (batch_tokens_ == 0) batch_tokens_ = models_.front()->device().is_cpu() ? 4096 : 32768;
}

int64_t Translator::longest_input() const {
  int64_t limit = INT64_MAX;
  for (const Transformer* model : models_) limit = std::min(limit, model->config().length_limit());
  return limit - 1;
}

std::vector<OutputRequest> Translator::requests_for(std::span<const TokenIds> sources,
                                                    std::span<const TokenIds> prefixes,
                                                    std::span<const int64_t> batch) const {
  std::vector<OutputRequest> requests;
  for (const int64_t i : batch) {
    const TokenIds prefix = prefixes.empty() ? TokenIds() : prefixes[i];
    requests.push_back({std::min(options_.length_limit(std::ssize(sources[i])) + std::ssize(prefix),
                                 longest_input()),
                        prefix});
  }
  return requests;
}

std::vector<Hypothesis> Translator::translate(std::span<const TokenIds> sources,
                                              std::span<const TokenIds> prefixes) const {
  std::vector<Hypothesis> best;
  for (Hypotheses& hypotheses : n_best(sources, {}, prefixes))
    best.push_back(std::move(hypotheses.front()));
  return best;
}

std::vector<Hypotheses> Translator::n_best(std::span<const TokenIds> sources,
                                           const BatchControl& control,
                                           std::span<const TokenIds> prefixes) const {
  const auto search = [&](const Batch& batch) {
    std::vector<OutputRequest> requests = requests_for(sources, prefixes, batch);
    std::optional<BatchShortlists> shortlists;
    if (shortlist_ != nullptr) {
      std::vector<std::span<const TokenId>> of_batch;
      for (const int64_t i : batch) of_batch.emplace_back(sources[i]);
      shortlists.emplace(*models_.front(), *shortlist_, vocabularies_, rules_, of_batch, requests);
    }
    return beam_search(start_decoding(sources, batch, shortlists), requests, rules_, options_,
                       models_.front()->kernels());
  };
  return generate(sources, search, control);
}

std::vector<Hypotheses> Translator::sample(std::span<const TokenIds> sources, int64_t first_number,
                                           const SamplingOptions& sampling,
                                           const BatchControl& control,
                                           std::span<const TokenIds> prefixes) const {
  const auto draw = [&](const Batch& batch) {
    std::vector<int64_t> numbers = batch;
    for (int64_t& number : numbers) number += first_number;
    return attend::sample(start_decoding(sources, batch), requests_for(sources, prefixes, batch),
                          numbers, rules_, options_, sampling);
  };
  return generate(sources, draw, control);
}

std::vector<Hypotheses> Translator::generate(std::span<const TokenIds> sources,
                                             const BatchDecoder& decode,
                                             const BatchControl& control) const {
  std::vector<int64_t> sizes(sources.size());
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i].empty()) continue;
    sizes[i] = (std::ssize(sources[i]) + 1) * std::max(options_.beam, options_.n_best);
  }
  return run_batches(sizes, control, [&](const Batch& batch) {
    const at::NoGradGuard no_gradients;
    return decode(batch);
  });
}

std::vector<Hypotheses> Translator::score(std::span<const TokenIds> sources,
                                          std::span<const TokenIds> outputs,
                                          const BatchControl& control) const {
  std::vector<int64_t> sizes(sources.size());
  for (size_t i = 0; i < sources.size(); ++i) {
    sizes[i] = std::max(std::ssize(sources[i]), std::ssize(outputs[i])) + 1;
  }
  return run_batches(sizes, control,
                     [&](const Batch& batch) { return score_batch(sources, outputs, batch); });
}

std::vector<Hypotheses> Translator::run_batches(std::span<const int64_t> sizes,
                                                const BatchControl& control,
                                                const BatchDecoder& decode) const {
  std::vector<Hypotheses> results(sizes.size());
  // Nothing is padded, but sentences of like length end together, which keeps the batches full.
  std::vector<int64_t> order;
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    if (sizes[i] > 0) {
      order.push_back(i);
    } else {
      results[i].emplace_back();
    }
  }
  std::ranges::stable_sort(order, std::greater(), [&](int64_t i) { return sizes[i]; });

  std::vector<Batch> batches;
  for (auto next = order.begin(); next != order.end();) {
    Batch batch{*next};
    int64_t tokens = sizes[*next];
    for (++next; next != order.end() && tokens + sizes[*next] <= batch_tokens_; ++next) {
      batch.push_back(*next);
      tokens += sizes[*next];
    }
    // Beside the work on its tokens, each of its steps reads all of the decoder's weights.
    const double cost = tokens + 4.0 * sizes[batch.front()];
    if (!control.takes || control.takes(cost)) batches.push_back(std::move(batch));
  }

  std::mutex mutex;
  double finished = 0;
  for_each_batch(std::ssize(batches), models_.front()->device(), [&](int64_t batch) {
    if (control.stop != nullptr && *control.stop) return;
    std::vector<Hypotheses> found = decode(batches[batch]);
    if (control.complete) control.complete(batches[batch], found);
    const std::scoped_lock lock(mutex);
    for (size_t i = 0; i < found.size(); ++i) results[batches[batch][i]] = std::move(found[i]);
    if (control.done) control.done(++finished / batches.size());
  });
  return results;
}

std::vector<Hypotheses> Translator::score_batch(std::span<const TokenIds> sources,
                                                std::span<const TokenIds> outputs,
                                                const Batch& batch) const {
  PackedBatch packed;
  for (const int64_t i : batch) {
    packed.source.add(sources[i], vocabularies_.source().end_id());
    packed.target.add(outputs[i], rules_.end_id());
  }
  const std::vector<float> values = target_log_probabilities(models_, packed);
  std::vector<Hypotheses> scored;
  for (auto next = values.begin(); const int64_t i : batch) {
    const int64_t length = std::ssize(outputs[i]) + 1;
    Hypothesis given{.by_token{next, next + length}};
    given.log_probability = std::accumulate(next, next + length, 0.0);
    given.score = given.log_probability / options_.length_penalty(length);
    scored.push_back({std::move(given)});
    next += length;
  }
  return scored;
}

NextToken Translator::start_decoding(std::span<const TokenIds> sources, const Batch& batch,
                                     std::optional<BatchShortlists> shortlists) const {
  PackedSentences packed;
  for (const int64_t i : batch) packed.add(sources[i], vocabularies_.source().end_id());
  const at::Device device = models_.front()->device();
  const StackInput source = Inputs({.source = packed}, {}, device.is_cuda()).to(device).source();
  std::vector<DecoderState> states;
  states.reserve(models_.size());
  int64_t classes = INT64_MAX;
  for (const Transformer* model : models_) {
    states.push_back(model->start_decoding(source));
    classes = std::min(classes, model->tokens().classes);
  }

  return [this, classes, shortlists = std::move(shortlists),
          states = std::move(states)](std::span<const Continuation> hypotheses) mutable {
    const auto logits_of = [&](size_t i) {
      const at::Tensor hidden = models_[i]->decode_step(hypotheses, states[i]);
      return shortlists ? shortlists->logits(hidden, hypotheses)
                        : models_[i]->logits(hidden).narrow(1, 0, classes);
    };
    if (models_.size() == 1) return logits_of(0);
    at::Tensor log_sum = logits_of(0).log_softmax(1, at::kFloat);
    for (size_t i = 1; i < models_.size(); ++i) {
      log_sum = log_sum.logaddexp(logits_of(i).log_softmax(1, at::kFloat));
    }
    return log_sum;  // the caller's log-softmax makes this sum a mean
  };
}

}  // namespace attend
