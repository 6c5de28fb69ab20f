#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <utility>

#include "model/plan/op_checks.h"

namespace attend {

// Random sizes and variants. Odd widths, whole vectors and one-token sentences are all among them.
inline OpTestCase random_trial(uint64_t seed, at::Device device, at::ScalarType dtype) {
  Random random(seed);
  const auto pick = [&](std::vector<int64_t> sizes) { return sizes[random.below(sizes.size())]; };
  ModelConfig model{.d_model = pick({3, 7, 16, 33, 64, 100, 128, 264}),
                    .d_ff = pick({1, 5, 32, 77, 256}),
                    .heads = pick({1, 2, 3}),
                    .d_k = pick({1, 5, 8, 16, 24, 64}),
                    .d_v = pick({1, 7, 8, 32, 40}),
                    .dropout = seed % 4 == 3 ? 0 : 0.3,
                    .attention_dropout = seed % 5 == 1 ? 0.2 : 0,
                    .activation_dropout = seed % 5 == 2 ? 0.2 : 0,
                    .positions = static_cast<Positions>(seed % 2),
                    .rotary = seed % 3 != 1,
                    .qk_norm = seed % 3 != 2 ? QkNorm::kAll : QkNorm::kOff,
                    .norm = static_cast<NormPlace>(seed / 2 % 2),
                    .activation = static_cast<Activation>(seed % 3),
                    .attention_window = pick({0, 0, 1, 5}),
                    .output_bias = seed % 3 == 1,
                    .pad_token = seed % 4 == 1 ? PadToken::kStart : PadToken::kNone,
                    .decoder_kind = kSsruKind};
  if (model.d_k == 1) model.qk_norm = QkNorm::kOff;  // which a config refuses
  const int64_t vocabulary = pick({2, 13, 64, 301, 2500});
  const int64_t sentences = pick({1, 2, 5, 12});
  return {model,  vocabulary, random_batch(random, sentences, pick({1, 4, 20, 75}), vocabulary),
          device, dtype,      seed};
}

// Seeds 0 to 15 give each head size that tensor cores take, with and without windows and dropout.
inline OpTestCase attention_trial(uint64_t seed, at::Device device, at::ScalarType dtype) {
  Random random(seed);
  const int64_t d_k = 8 * (seed + 1);
  const ModelConfig model{.heads = static_cast<int64_t>(1 + seed % 2),
                          .d_k = d_k,
                          .d_v = seed % 4 == 2 ? 136 - d_k : d_k,
                          .attention_dropout = seed % 3 == 0 ? 0 : 0.3,
                          .attention_window = std::array{0, 1, 0, 16, 21}[seed % 5]};
  return {model, 11, random_batch(random, 4, 50, 11), device, dtype, seed};
}

// Sentences that end at the edges of the GPU's tiles and chunks, that have many chunks, and that
// have more of them on one side than on the other.
inline OpTestCase long_attention_trial(int64_t head_size, int64_t window, at::Device device,
                                       at::ScalarType dtype) {
  PackedBatch batch;
  for (const auto& [source, target] :
       {std::pair(15, 17), {16, 16}, {1, 65}, {33, 1}, {64, 32}, {200, 190}, {129, 3}, {2, 64}}) {
    batch.source.add(TokenIds(source - 1), 0);
    batch.target.add(TokenIds(target - 1), 0);
  }
  const ModelConfig model{
      .d_model = head_size, .heads = 1, .attention_dropout = 0.1, .attention_window = window};
  return {model, 11, batch, device, dtype};
}

inline constexpr std::array kAllTypes{at::kFloat, at::kBFloat16, at::kHalf};

inline const OpCheck& op_check_named(std::string_view name) {
  return *std::ranges::find(all_op_checks(), name, &OpCheck::name);
}

// The one test body for every op, set of kernels, device and type. It takes the first `trials`
// seeds that the fused op applies to in each type, and returns how many there were.
inline int expect_op_matches_reference(const OpCheck& check, const kernels::Kernels& kernels,
                                       at::Device device, int trials,
                                       std::span<const at::ScalarType> types = kAllTypes) {
  constexpr uint64_t kSeeds = 100;
  int applied = 0;
  for (const at::ScalarType dtype : types) {
    for (uint64_t seed = 0, enough = applied + trials;
         seed < kSeeds && std::cmp_less(applied, enough); ++seed) {
      const OpTestCase trial = random_trial(seed, device, dtype);
      if (!check.is_fused(kernels, trial)) continue;
      ++applied;
      EXPECT_LE(check.difference(kernels, trial), trial.tolerance())
          << check.name << " in " << dtype << " with seed " << seed;
    }
  }
  return applied;
}

}  // namespace attend
