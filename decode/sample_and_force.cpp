#include "decode/sample_and_force.h"

#include <ATen/ops/searchsorted.h>
#include <ATen/ops/tensor.h>

#include "core/base/random.h"
#include "core/device/host_copy.h"
#include "decode/choices.h"

namespace attend {
namespace {

struct Walker {
  int32_t sentence;
  int32_t number;  // among those of its sentence
  Hypothesis* so_far;
};

// Gives each walker's next token, from the number of tokens so far and the log-probabilities of
// all, which are on the model's device.
using Choose =
    std::function<std::vector<Choice>(std::span<const Walker>, int64_t length, const at::Tensor&)>;

// value(walker) of each, as [walkers, 1] on the device.
template <class Value>
at::Tensor column_of(std::span<const Walker> walkers, at::Device device, Value value) {
  std::vector<decltype(value(Walker{}))> values;
  values.reserve(walkers.size());
  for (const Walker walker : walkers) values.push_back(value(walker));
  return to_device(at::tensor(values), device).unsqueeze(1);
}

// `tokens` is int64 [rows, 1], on the device of `all`.
std::vector<Choice> choices_of(const at::Tensor& tokens, const at::Tensor& all) {
  const std::vector on_host = to_host({tokens, all.gather(1, tokens)});
  std::vector<Choice> choices(tokens.size(0));
  for (size_t row = 0; row < choices.size(); ++row) {
    choices[row] = {static_cast<TokenId>(on_host[0].const_data_ptr<int64_t>()[row]),
                    on_host[1].const_data_ptr<float>()[row]};
    check_log_probability(choices[row].log_probability);
  }
  return choices;
}

std::vector<Hypotheses> walk(const NextToken& next_token, int64_t sentences, int64_t each,
                             TokenId end_id, const SearchOptions& options, const Choose& choose) {
  std::vector<Hypotheses> results(sentences, Hypotheses(each));
  std::vector<Walker> walkers;
  std::vector<Continuation> live;
  for (int32_t sentence = 0; sentence < sentences; ++sentence) {
    for (int32_t number = 0; number < each; ++number) {
      walkers.push_back({sentence, number, &results[sentence][number]});
      live.push_back({sentence, 0, kNoToken});
    }
  }
  for (int64_t length = 0; !live.empty(); ++length) {
    const at::Tensor all = next_token(live).log_softmax(1, at::kFloat);
    const std::vector<Choice> chosen = choose(walkers, length, all);
    live.clear();
    for (int32_t row = 0; const Walker walker : std::exchange(walkers, {})) {
      const auto [token, value] = chosen[row];
      Hypothesis& hypothesis = *walker.so_far;
      hypothesis.by_token.push_back(value);
      hypothesis.log_probability += value;
      hypothesis.score =
          hypothesis.log_probability / options.length_penalty(std::ssize(hypothesis.tokens) + 1);
      if (token != end_id) {
        hypothesis.tokens.push_back(token);
        walkers.push_back(walker);
        live.push_back({walker.sentence, row, token});
      }
      ++row;
    }
  }
  return results;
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

// Draws from the tokens that the rules allow. It draws from all, on the device, and where that
// gives a forbidden one, again from the allowed ones alone. The two come to the same distribution.
struct Sampler {
  std::span<const int64_t> length_limits;
  std::span<const int64_t> numbers;
  const OutputRules& rules;
  const SamplingOptions& sampling;

  at::Tensor draw(std::string_view purpose, std::span<const Walker> walkers, int64_t length,
                  const at::Tensor& all) const {
    const at::Tensor uniform = column_of(walkers, all.device(), [&](Walker walker) {
      Random random(derive_key(
          purpose, {sampling.seed, static_cast<uint64_t>(numbers[walker.sentence]),
                    static_cast<uint64_t>(walker.number), static_cast<uint64_t>(length)}));
      return random.uniform();
    });
    return draw_tokens(all, sampling, uniform);
  }

  std::vector<Choice> operator()(std::span<const Walker> walkers, int64_t length,
                                 const at::Tensor& all) const {
    std::vector<Choice> choices = choices_of(draw("sampling", walkers, length, all), all);
    std::vector<OutputRules::Next> next;
    std::vector<int64_t> rows;
    std::vector<Walker> refused;
    for (int64_t row = 0; row < std::ssize(walkers); ++row) {
      const Walker walker = walkers[row];
      next.push_back(rules.after(walker.so_far->tokens, length_limits[walker.sentence]));
      if (next.back().allows(choices[row].token)) continue;
      walker.so_far->is_cut = next.back().must_end();
      rows.push_back(row);
      refused.push_back(walker);
    }
    if (rows.empty()) return choices;

    const at::Tensor allowed = allowed_log_probabilities(all, rows, next, rules.end_id());
    const std::vector<Choice> again =
        choices_of(draw("sampling again", refused, length, allowed), allowed);
    for (size_t i = 0; i < rows.size(); ++i) choices[rows[i]] = again[i];
    return choices;
  }
};

}  // namespace

std::vector<Hypotheses> sample(const NextToken& next_token, std::span<const int64_t> length_limits,
                               std::span<const int64_t> numbers, const OutputRules& rules,
                               const SearchOptions& options, const SamplingOptions& sampling) {
  std::vector<Hypotheses> results =
      walk(next_token, std::ssize(numbers), options.n_best, rules.end_id(), options,
           Sampler{length_limits, numbers, rules, sampling});
  for (Hypotheses& samples : results) {
    for (Hypothesis& each : samples) rules.drop_unfinished_character(each.tokens);
  }
  return results;
}

std::vector<Hypotheses> force_decode(const NextToken& next_token, std::span<const Sentence> outputs,
                                     TokenId end_id, const SearchOptions& options) {
  const auto given = [&](std::span<const Walker> walkers, int64_t length, const at::Tensor& all) {
    const at::Tensor tokens = column_of(walkers, all.device(), [&](Walker walker) -> int64_t {
      const Sentence& output = outputs[walker.sentence];
      return length < std::ssize(output) ? output[length] : end_id;
    });
    return choices_of(tokens, all);
  };
  return walk(next_token, std::ssize(outputs), 1, end_id, options, given);
}

}  // namespace attend
