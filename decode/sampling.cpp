#include "decode/sampling.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/searchsorted.h>
#include <ATen/ops/tensor.h>

#include <algorithm>

#include "core/base/random.h"
#include "core/device/host_copy.h"
#include "decode/token_candidates.h"

namespace attend {
namespace {

struct LiveSample {
  int32_t sentence;
  int32_t number;  // among those of its sentence
  Hypothesis* so_far;
};

// `tokens` is int64 [rows, each], on the device of `all`. The choices are in that order too.
std::vector<ScoredToken> choices_of(const at::Tensor& tokens, const at::Tensor& all) {
  const std::vector on_host = to_host({tokens, all.gather(1, tokens)});
  std::vector<ScoredToken> choices(tokens.numel());
  for (size_t i = 0; i < choices.size(); ++i) {
    choices[i] = {static_cast<TokenId>(on_host[0].const_data_ptr<int64_t>()[i]),
                  on_host[1].const_data_ptr<float>()[i]};
    check_log_probability(choices[i].log_probability);
  }
  return choices;
}

// Each row's first token at which the running sum of its weights passes the share `uniform` of all.
at::Tensor draw_tokens(const at::Tensor& log_probabilities, const SamplingOptions& sampling,
                       const at::Tensor& uniform) {
  const int64_t classes = log_probabilities.size(1);
  at::Tensor weights = log_probabilities.sub(log_probabilities.amax(1, /*keepdim=*/true))
                           .to(at::kDouble)
                           .div_(sampling.temperature)
                           .exp_();
  if (sampling.top_k > 0 && sampling.top_k < classes) {
    const at::Tensor least = std::get<0>(log_probabilities.topk(sampling.top_k, 1)).slice(1, -1);
    weights.masked_fill_(log_probabilities.lt(least), 0);
  }
  const at::Tensor& up_to = weights.cumsum_(1);
  return at::searchsorted(up_to, uniform.mul(up_to.slice(1, -1)), /*out_int32=*/false,
                          /*right=*/true)
      .clamp_max(classes - 1);  // a row of NaN finds none
}

// Draws from the tokens that the rules allow. It draws several from all, on the device, and takes
// the first that is allowed. If none is, it draws from the allowed ones alone, which comes to the
// same distribution but waits for the device a second time.
struct Sampler {
  static constexpr int64_t kTries = 4;

  std::span<const OutputRequest> requests;
  std::span<const int64_t> numbers;
  const OutputRules& rules;
  const SamplingOptions& sampling;

  // Returns int64 [samples, tries].
  at::Tensor draw(std::string_view purpose, std::span<const LiveSample> samples, int64_t length,
                  int64_t tries, const at::Tensor& all) const {
    std::vector<double> uniform;
    for (const LiveSample live_sample : samples) {
      Random random(derive_key(
          purpose, {sampling.seed, static_cast<uint64_t>(numbers[live_sample.sentence]),
                    static_cast<uint64_t>(live_sample.number), static_cast<uint64_t>(length)}));
      std::generate_n(std::back_inserter(uniform), tries, [&] { return random.uniform(); });
    }
    return draw_tokens(all, sampling,
                       to_device(at::tensor(uniform), all.device()).view({-1, tries}));
  }

  // Each sample's next token, after `length` of them. `all` is on the model's device.
  std::vector<ScoredToken> operator()(std::span<const LiveSample> samples, int64_t length,
                                      const at::Tensor& all) const {
    const at::Tensor drawn = draw("sampling", samples, length, kTries, all);
    const at::Tensor ends = at::full({drawn.size(0), 1}, rules.end_id(), drawn.options());
    const std::vector<ScoredToken> offers = choices_of(at::cat({drawn, ends}, 1), all);

    std::vector<ScoredToken> choices;
    std::vector<OutputRules::Next> next;
    std::vector<int64_t> rows;
    std::vector<LiveSample> refused;
    for (int64_t row = 0; row < std::ssize(samples); ++row) {
      const LiveSample live_sample = samples[row];
      const OutputRules::Next& rule = next.emplace_back(
          rules.after(live_sample.so_far->tokens, requests[live_sample.sentence]));
      const auto tries = std::span(offers).subspan(row * (kTries + 1), kTries);
      const auto allowed = std::ranges::find_if(
          tries, [&](ScoredToken choice) { return rule.allows(choice.token); });
      live_sample.so_far->is_cut = rule.must_end() && allowed != tries.begin();
      choices.push_back(offers[row * (kTries + 1) + (allowed - tries.begin())]);  // else </s>
      if (allowed != tries.end() || rule.must_end()) continue;
      rows.push_back(row);
      refused.push_back(live_sample);
    }
    if (rows.empty()) return choices;

    const at::Tensor allowed = allowed_log_probabilities(all, rows, next);
    const std::vector<ScoredToken> again =
        choices_of(draw("sampling again", refused, length, /*tries=*/1, allowed), allowed);
    for (size_t i = 0; i < rows.size(); ++i) choices[rows[i]] = again[i];
    return choices;
  }
};

}  // namespace

std::vector<Hypotheses> sample(const NextToken& next_token, std::span<const OutputRequest> requests,
                               std::span<const int64_t> numbers, const OutputRules& rules,
                               const SearchOptions& options, const SamplingOptions& sampling) {
  const Sampler choose{requests, numbers, rules, sampling};
  const int64_t sentences = std::ssize(numbers);
  std::vector<Hypotheses> results(sentences, Hypotheses(options.n_best));
  std::vector<LiveSample> samples;
  std::vector<Continuation> live;
  for (int32_t sentence = 0; sentence < sentences; ++sentence) {
    for (int32_t number = 0; number < options.n_best; ++number) {
      samples.push_back({sentence, number, &results[sentence][number]});
      live.push_back({sentence, 0, kNoToken});
    }
  }
  for (int64_t length = 0; !live.empty(); ++length) {
    const at::Tensor all = next_token(live).log_softmax(1, at::kFloat);
    const std::vector<ScoredToken> chosen = choose(samples, length, all);
    live.clear();
    for (int32_t row = 0; const LiveSample live_sample : std::exchange(samples, {})) {
      const auto [token, value] = chosen[row];
      Hypothesis& hypothesis = *live_sample.so_far;
      hypothesis.log_probability += value;
      hypothesis.score =
          hypothesis.log_probability / options.length_penalty(std::ssize(hypothesis.tokens) + 1);
      if (token != rules.end_id()) {
        hypothesis.tokens.push_back(token);
        samples.push_back(live_sample);
        live.push_back({live_sample.sentence, row, token});
      }
      ++row;
    }
  }
  for (Hypotheses& samples : results) {
    for (Hypothesis& each : samples) rules.drop_unfinished_character(each.tokens);
  }
  return results;
}

}  // namespace attend
