#include "decode/sample_and_force.h"

#include <ATen/ops/searchsorted.h>
#include <ATen/ops/tensor.h>

#include <cmath>

#include "core/base/errors.h"
#include "core/base/random.h"
#include "core/device/host_copy.h"

namespace attend {
namespace {

struct Walker {
  int32_t sentence;
  int32_t number;  // among those of its sentence
};

// Gives each walker's next token as int64 [walkers, 1], from the number of tokens so far and the
// log-probabilities of all. Both tensors are on the model's device: rows of logits never leave it.
using Choose =
    std::function<at::Tensor(std::span<const Walker>, int64_t length, const at::Tensor&)>;

// value(walker) of each, as [walkers, 1] on the device.
template <class Value>
at::Tensor column_of(std::span<const Walker> walkers, at::Device device, Value value) {
  std::vector<decltype(value(Walker{}))> values;
  values.reserve(walkers.size());
  for (const Walker walker : walkers) values.push_back(value(walker));
  return to_device(at::tensor(values), device).unsqueeze(1);
}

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
  for (int64_t length = 0; !live.empty(); ++length) {
    const at::Tensor all = next_token(live).log_softmax(1, at::kFloat);
    const at::Tensor tokens = choose(walkers, length, all);
    const std::vector chosen = to_host({tokens, all.gather(1, tokens)});
    live.clear();
    for (int32_t row = 0; const Walker walker : std::exchange(walkers, {})) {
      const TokenId token = chosen[0].const_data_ptr<int64_t>()[row];
      const float value = chosen[1].const_data_ptr<float>()[row];
      if (std::isnan(value)) throw Error("the model gives NaN: its training must have diverged");
      Hypothesis& hypothesis = results[walker.sentence][walker.number];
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

}  // namespace

std::vector<Hypotheses> sample(const NextToken& next_token, std::span<const int64_t> length_limits,
                               std::span<const int64_t> numbers, TokenId end_id,
                               const SearchOptions& options, const SamplingOptions& sampling) {
  const auto draw = [&](std::span<const Walker> walkers, int64_t length, const at::Tensor& all) {
    const at::Tensor uniform = column_of(walkers, all.device(), [&](Walker walker) {
      Random random(derive_key(
          "sampling", {sampling.seed, static_cast<uint64_t>(numbers[walker.sentence]),
                       static_cast<uint64_t>(walker.number), static_cast<uint64_t>(length)}));
      return random.uniform();
    });
    const at::Tensor room = column_of(walkers, all.device(), [&](Walker walker) {
      return length_limits[walker.sentence] - length;
    });
    return draw_tokens(all, sampling, uniform).masked_fill_(room.eq(0), end_id);
  };
  return walk(next_token, std::ssize(numbers), options.n_best, end_id, options, draw);
}

std::vector<Hypotheses> force_decode(const NextToken& next_token, std::span<const Sentence> outputs,
                                     TokenId end_id, const SearchOptions& options) {
  const auto given = [&](std::span<const Walker> walkers, int64_t length, const at::Tensor& all) {
    return column_of(walkers, all.device(), [&](Walker walker) -> int64_t {
      const Sentence& output = outputs[walker.sentence];
      return length < std::ssize(output) ? output[length] : end_id;
    });
  };
  return walk(next_token, std::ssize(outputs), 1, end_id, options, given);
}

}  // namespace attend
