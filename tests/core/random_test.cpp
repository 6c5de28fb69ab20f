#include "core/base/random.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <set>

namespace attend {
namespace {

TEST(Random, IsSplitMix64) {
  Random random(1234567);  // the first values of the published reference implementation
  EXPECT_EQ(random.bits(), 6457827717110365317U);
  EXPECT_EQ(random.bits(), 3203168211198807973U);
}

TEST(Random, NormalHasMeanZeroAndVarianceOne) {
  Random random(1);
  double sum = 0;
  double squares = 0;
  constexpr int kDraws = 100'000;
  for (int i = 0; i < kDraws; ++i) {
    const double value = random.normal();
    sum += value;
    squares += value * value;
  }
  EXPECT_NEAR(sum / kDraws, 0, 0.01);
  EXPECT_NEAR(squares / kDraws, 1, 0.02);
}

TEST(Permutation, VisitsEachIndexOnce) {
  for (const int64_t size : {1, 2, 3, 15, 16, 17, 1000, 4096}) {
    const Permutation order(size, derive_key("test", {static_cast<uint64_t>(size)}));
    std::set<int64_t> seen;
    for (int64_t i = 0; i < size; ++i) seen.insert(order[i]);
    EXPECT_EQ(std::ssize(seen), size);
    EXPECT_EQ(*seen.begin(), 0);
    EXPECT_EQ(*seen.rbegin(), size - 1);
  }
}

TEST(Permutation, SendsAnIndexAnywhereEquallyOften) {
  std::array<int, 10> counts{};
  for (uint64_t key = 0; key < 10'000; ++key) ++counts[Permutation(10, derive_key("", {key}))[3]];
  for (const int count : counts) EXPECT_NEAR(count, 1000, 120);
}

}  // namespace
}  // namespace attend
