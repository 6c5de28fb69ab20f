// The simulator's tensor-core instructions against CuTe's description of the real ones.

#include "tests/simulator/kernels/fragments.h"

#include <gtest/gtest.h>

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>
#include <cute/atom/mma_traits_sm75.hpp>
#include <cute/atom/mma_traits_sm80.hpp>
#include <random>

namespace simulator {
namespace {

using Traits = cute::MMA_Traits<cute::SM80_16x8x16_F32BF16BF16F32_TN>;

// Small whole numbers, which bf16 and fp16 hold and sum exactly. Layouts give column-major places.
std::vector<float> random_matrix(size_t size, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<float> values(size);
  for (float& value : values) value = static_cast<float>(random() % 200);
  return values;
}

// Register `word` of a lane holds its values 2 * word, in the low half, and the next.
template <class Layout, class T = c10::BFloat16>
uint32_t word_of(const std::vector<float>& matrix, int lane, int word) {
  const auto bits = [&](int value) -> uint32_t { return T(matrix[Layout()(lane, value)]).x; };
  return bits(2 * word) | bits(2 * word + 1) << 16;
}

template <class Traits, class T>
void expect_multiply_add_is_cutes() {
  const std::vector<float> a = random_matrix(16 * 16, 1);
  const std::vector<float> b = random_matrix(8 * 16, 2);
  std::array<Operands, 32> all{};
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < 4; ++i) all[lane].a[i] = word_of<typename Traits::ALayout, T>(a, lane, i);
    for (int i = 0; i < 2; ++i) all[lane].b[i] = word_of<typename Traits::BLayout, T>(b, lane, i);
  }
  for (int lane = 0; lane < 32; ++lane) {
    float c[4]{5, 5, 5, 5};
    multiply_add<T>(lane, all.data(), c);
    for (int i = 0; i < 4; ++i) {
      const int place = typename Traits::CLayout()(lane, i);
      float expected = 5;
      for (int k = 0; k < 16; ++k) expected += a[16 * k + place % 16] * b[8 * k + place / 16];
      EXPECT_EQ(c[i], expected) << "lane " << lane << ", value " << i;
    }
  }
}

TEST(Fragments, MultiplyAddIsCutes) {
  expect_multiply_add_is_cutes<Traits, c10::BFloat16>();
  expect_multiply_add_is_cutes<cute::MMA_Traits<cute::SM80_16x8x16_F32F16F16F32_TN>, c10::Half>();
}

// So two of the T4's instructions, each on half of the registers, give the result of that one.
TEST(Fragments, TheT4sOperandsAreHalvesOfTheLaterCards) {
  using T4 = cute::MMA_Traits<cute::SM75_16x8x8_F32F16F16F32_TN>;
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < 8; ++i) {
      EXPECT_EQ(Traits::ALayout()(lane, i), T4::ALayout()(lane, i % 4) + i / 4 * 16 * 8);
      EXPECT_EQ(Traits::BLayout()(lane, i % 4), T4::BLayout()(lane, i % 2) + i % 4 / 2 * 8 * 8);
      EXPECT_EQ(Traits::CLayout()(lane, i % 4), T4::CLayout()(lane, i % 4));
    }
  }
}

// Which is what movmatrix is for: it makes the first block of an A operand the first of a B operand
// [n, k] that holds the transpose.
TEST(Fragments, TransposingTurnsCutesALayoutIntoItsBLayout) {
  const std::vector<float> a = random_matrix(16 * 16, 3);
  std::vector<float> b(8 * 16);
  for (int i = 0; i < 64; ++i) b[8 * (i / 8) + i % 8] = a[16 * (i % 8) + i / 8];
  std::array<uint32_t, 32> all{};
  for (int lane = 0; lane < 32; ++lane) all[lane] = word_of<Traits::ALayout>(a, lane, 0);
  for (int lane = 0; lane < 32; ++lane) {
    EXPECT_EQ(transposed(lane, all.data()), word_of<Traits::BLayout>(b, lane, 0))
        << "lane " << lane;
  }
}

}  // namespace
}  // namespace simulator
