#include "decode/sample_and_follow.h"

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "core/random.h"

namespace attend {
namespace {

struct Walker {
  int32_t sentence;
  int32_t number;  // among those of its sentence
};

// Gives a walker's next token, from the tokens so far and the log-probabilities of all.
using Choose = std::function<TokenId(Walker, int64_t length, std::span<const float>)>;

std::vector<Hypotheses> walk(const NextToken& next_token, int64_t sentences, int64_t each,
                             TokenId end_id, const SearchOptions& options, const Choose& choose) {
  std::vector<Hypotheses> results(sentences, Hypotheses(each));
  std::vector<Walker> walkers;
  std::vector<Continuation> live;
  for (int32_t sentence = 0; sentence < sentences; ++sentence) {
    for (int32_t number = 0; number < each; ++number) {
      walkers.push_back({sentence, number});
      live.push_back({sentence, 0, kNoToken});
    }
  }
  while (!live.empty()) {
    const at::Tensor all = next_token(live).log_softmax(1).cpu();
    live.clear();
    for (int32_t row = 0; const Walker walker : std::exchange(walkers, {})) {
      const std::span<const float> values(all.const_data_ptr<float>() + row * all.size(1),
                                          all.size(1));
      if (std::isnan(values[0])) {
        throw Error("the model gives NaN: its training must have diverged");
      }
      Hypothesis& hypothesis = results[walker.sentence][walker.number];
      const TokenId token = choose(walker, std::ssize(hypothesis.tokens), values);
      hypothesis.by_token.push_back(values[token]);
      hypothesis.log_probability += values[token];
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

TokenId draw_token(std::span<const float> log_probabilities, const SamplingOptions& sampling,
                   double uniform) {
  float least = -INFINITY;
  if (sampling.top_k > 0 && sampling.top_k < std::ssize(log_probabilities)) {
    std::vector<float> largest(sampling.top_k);
    std::ranges::partial_sort_copy(log_probabilities, largest, std::greater());
    least = largest.back();
  }
  const float top = std::ranges::max(log_probabilities);
  std::vector<double> up_to;
  up_to.reserve(log_probabilities.size());
  for (double sum = 0; const float value : log_probabilities) {
    up_to.push_back(sum += value < least ? 0 : std::exp((value - top) / sampling.temperature));
  }
  return std::ranges::upper_bound(up_to, uniform * up_to.back()) - up_to.begin();
}

}  // namespace

std::vector<Hypotheses> sample(const NextToken& next_token, std::span<const int64_t> length_limits,
                               std::span<const int64_t> numbers, TokenId end_id,
                               const SearchOptions& options, const SamplingOptions& sampling) {
  return walk(
      next_token, std::ssize(numbers), options.n_best, end_id, options,
      [&](Walker walker, int64_t length, std::span<const float> values) {
        if (length == length_limits[walker.sentence]) return end_id;
        Random random(derive_key(
            "sampling", {sampling.seed, static_cast<uint64_t>(numbers[walker.sentence]),
                         static_cast<uint64_t>(walker.number), static_cast<uint64_t>(length)}));
        return draw_token(values, sampling, random.uniform());
      });
}

std::vector<Hypotheses> follow(const NextToken& next_token, std::span<const Sentence> outputs,
                               TokenId end_id, const SearchOptions& options) {
  return walk(next_token, std::ssize(outputs), 1, end_id, options,
              [&](Walker walker, int64_t length, std::span<const float> /*values*/) {
                const Sentence& output = outputs[walker.sentence];
                return length < std::ssize(output) ? output[length] : end_id;
              });
}

}  // namespace attend
