// What a V100 runs in the place of the tensor cores' instructions, against the simulator's model of
// those.

#include "model/kernels/cuda/shuffle_mma.cuh"

#include <gmock/gmock.h>

#include <random>

#include "model/kernels/cuda/ptx.cuh"

namespace attend::kernels::cuda {
namespace {

TEST(ShuffleMma, GivesWhatTheInstructionsGive) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): tests repeat
  const auto small_whole = [&] {
    return static_cast<float>(random() % 200) - 100;
  };  // sums are exact
  simulator::run_grid({.blocks_x = 3, .blocks_y = 1, .threads = 2 * kWarpSize}, [&] {
    std::array<uint32_t, 6> words{};
    for (uint32_t& word : words) word = word_of<__half>(small_whole(), small_whole());
    const auto [a00, a10, a01, a11, b0, b1] = words;
    float found[4]{1, 2, 3, 4};
    float expected[4]{1, 2, 3, 4};
    multiply_add_by_shuffles<__half>(found, a00, a10, a01, a11, b0, b1);
    multiply_add<__half>(expected, a00, a10, a01, a11, b0, b1);
    EXPECT_THAT(found, testing::ElementsAreArray(expected));
    const uint32_t turned = transposed_by_shuffles(a00);
    EXPECT_EQ(turned, transposed(a00));
  });
}

TEST(ShuffleMma, LoadsTransposedBlocksAsTheInstructionTransposesThem) {
  std::array<uint32_t, size_t{4} * kWarpSize> words{};
  std::ranges::generate(words, std::mt19937(1));  // NOLINT(bugprone-random-generator-seed)
  simulator::run_grid({.blocks_x = 1, .blocks_y = 1, .threads = kWarpSize}, [&] {
    const uint4 four = load_four_blocks_plainly<true>(words.data(), 2 * kWarpSize, kWarpSize);
    for (const auto& [found, block] :
         {std::pair(four.x, 0), {four.y, 2}, {four.z, 1}, {four.w, 3}}) {
      const uint32_t expected = transposed(words[block * kWarpSize + lane()]);
      EXPECT_EQ(found, expected);
    }
  });
}

}  // namespace
}  // namespace attend::kernels::cuda
