#include "decode/token_candidates.h"

#include <cmath>

#include "core/base/errors.h"
#include "core/device/host_copy.h"
#include "model/ops/top_tokens.h"

namespace attend {
namespace {

// Some tokens of each row, likeliest first, on the host.
struct Ranking {
  at::Tensor values;   // fp32 [rows, ranked]
  at::Tensor columns;  // int32 [rows, ranked]

  ScoredToken at(int64_t row, int64_t place, const OutputRules::Next& next) const {
    const int64_t i = row * values.size(1) + place;
    return {next.token_in(columns.const_data_ptr<int32_t>()[i]), values.const_data_ptr<float>()[i]};
  }

  // Returns whether it had `count` that may be chosen, beside </s>.
  template <class Allows>
  bool choose(int64_t row, const OutputRules::Next& next, int64_t count, TokenId end_id,
              Allows allows, std::vector<ScoredToken>& chosen) const {
    chosen.clear();
    for (int64_t place = 0; place < values.size(1) && count > 0; ++place) {
      const ScoredToken choice = at(row, place, next);
      check_log_probability(choice.log_probability);
      if (!allows(choice)) continue;
      chosen.push_back(choice);
      if (choice.token != end_id) --count;
    }
    return count == 0;
  }
};

}  // namespace

std::vector<TokenCandidates> likeliest_choices(const kernels::Kernels& kernels,
                                               const at::Tensor& logits,
                                               std::span<const OutputRules::Next> next,
                                               int64_t count, TokenId end_id) {
  constexpr int64_t kSpares = 3;  // for </s>, and a few forbidden tokens
  const int64_t ranked = std::min(count + kSpares, logits.size(1));
  const ops::TopTokens top = ops::top_tokens(kernels, logits, ranked, next.front().end_column());
  const std::vector on_host = to_host({top.values, top.tokens.to(at::kInt), top.extra_value});
  const Ranking of_all{on_host[0], on_host[1]};

  std::vector<TokenCandidates> choices(next.size());
  std::vector<int64_t> short_rows;
  for (int64_t row = 0; row < std::ssize(next); ++row) {
    const auto allows = [&](ScoredToken choice) { return next[row].allows(choice.token); };
    if (next[row].must_end()) {
      const float of_end = on_host[2].const_data_ptr<float>()[row];
      check_log_probability(of_end);
      choices[row] = {{{end_id, of_end}}, of_all.at(row, 0, next[row]).token != end_id};
    } else if (!of_all.choose(row, next[row], count, end_id, allows, choices[row].likeliest)) {
      short_rows.push_back(row);
    }
  }
  if (short_rows.empty()) return choices;

  const auto [values, tokens] = allowed_log_probabilities(logits, short_rows, next).topk(ranked, 1);
  const Ranking of_allowed{values, tokens.to(at::kInt)};
  const auto is_allowed = [](ScoredToken choice) { return std::isfinite(choice.log_probability); };
  for (int64_t i = 0; i < std::ssize(short_rows); ++i) {
    of_allowed.choose(i, next[short_rows[i]], count, end_id, is_allowed,
                      choices[short_rows[i]].likeliest);
  }
  return choices;
}

void check_log_probability(float value) {
  if (std::isnan(value)) {
    throw Error(
        "the model gives NaN: its training must have diverged, or in fp16 its values overflow, "
        "which --precision fp32 cures");
  }
}

}  // namespace attend
