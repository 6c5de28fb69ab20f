#include "model/ops/gemm.h"

#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/randn.h>

#include <cmath>

#include "core/device/precision.h"
#include "model/kernels/cpu/bf16_tile.h"
#include "model/ops/top_tokens.h"
#include "tests/support/trials.h"

namespace attend {
namespace {

// Inside a larger tensor of NaN, so that a read or a write outside it shows.
at::Tensor framed(int64_t rows, int64_t columns, bool transposed) {
  if (transposed) return framed(columns, rows, false).t();
  const at::Tensor frame = at::randn({rows + 2, columns + 3}).fill_(NAN);
  return frame.slice(0, 1, rows + 1).slice(1, 1, columns + 1).normal_();
}

// The factors are first rounded to `type`. The products and the sums must be as exact as fp32's.
void expect_gemm_matches_libtorch(decltype(kernels::Kernels::gemm) gemm, at::ScalarType type) {
  const kernels::Kernels kernels{.gemm = gemm};
  Random random(1);
  const auto size = [&] { return std::array{1, 16, 17, 97, 257, 530}[random.below(6)]; };
  for (int trial = 0; trial < 120; ++trial) {
    at::set_num_threads(std::array{1, 3, 4}[trial % 3]);
    const int64_t rows = size(), depth = size(), columns = size();
    const at::Tensor a = framed(rows, depth, trial % 2 == 0);
    const at::Tensor b = framed(depth, columns, trial % 4 < 2);
    const at::Tensor bias = at::randn({columns});
    at::Tensor sum = framed(rows, columns, false);
    const at::ScalarType rounding = rows > 1 ? type : at::kFloat;  // one row is left to LibTorch
    const at::Tensor exact = a.to(rounding).to(at::kDouble).mm(b.to(rounding).to(at::kDouble));
    const std::array expected{exact.add(bias), exact.add(sum)};
    ops::accumulate_gemm(kernels, sum, a, b);
    const std::array found{ops::gemm(kernels, a, b, bias), sum};
    EXPECT_LE(largest_difference(found, expected), 1e-5) << rows << " " << depth << " " << columns;
    const at::Tensor frame(sum._base());
    EXPECT_EQ(frame.isnan().sum().item<int64_t>(), frame.numel() - sum.numel());
  }
  at::set_num_threads(1);
}

TEST(Gemm, MatchesLibTorchAcrossBlocksAndEdges) {
  expect_gemm_matches_libtorch(kernels::cpu_kernels().gemm, at::kFloat);
}

// What the bf16 instructions do, in LibTorch's calls.
void multiply_tile_plainly(const kernels::cpu::Bf16Tile& tile) {
  const auto unpacked = [](const float* words, int64_t rows, int64_t columns, int64_t stride) {
    return at::from_blob(const_cast<float*>(words), {rows, columns, 2}, {2 * stride, 2, 1},
                         at::kBFloat16)
        .to(at::kFloat);
  };
  const at::Tensor a = unpacked(tile.a, tile.rows, tile.pairs, tile.a_stride).flatten(1);
  const at::Tensor b =
      unpacked(tile.b, tile.pairs, tile.columns, tile.columns).transpose(1, 2).flatten(0, 1);
  at::from_blob(tile.c, {tile.rows, tile.columns}, {tile.c_stride, 1})
      .addmm_(a, b, /*beta=*/tile.adds ? 1 : 0);
}

TEST(Bf16Gemm, PacksItsFactorsRightOnAnyCpu) {
  expect_gemm_matches_libtorch(
      [](const kernels::Gemm& op) { kernels::cpu::bf16_gemm_by(multiply_tile_plainly, op); },
      at::kBFloat16);
}

TEST(Bf16Gemm, MatchesLibTorchAcrossBlocksAndEdges) {
  if (!cpu_has_bf16()) GTEST_SKIP() << "this CPU has no bf16";
  expect_gemm_matches_libtorch(kernels::cpu_bf16_gemm, at::kBFloat16);
}

TEST(TopTokens, ANanAnywhereSpoilsItsRow) {
  for (const int64_t place : {0, 9, 99}) {
    const at::Tensor logits = at::randn({2, 100});
    logits[0][place].fill_(NAN);
    const at::Tensor values = ops::top_tokens(kernels::cpu_kernels(), logits, 3, 0).values;
    EXPECT_TRUE(values[0].isnan().all().item<bool>());
    EXPECT_TRUE(values[1].isfinite().all().item<bool>());
  }
}

}  // namespace
}  // namespace attend
