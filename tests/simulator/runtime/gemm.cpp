#include "tests/simulator/runtime/gemm.h"

#include <algorithm>
#include <bit>

#include "tests/simulator/runtime/elements.h"
#include "tests/simulator/runtime/graphs.h"
#include "tests/simulator/runtime/memory.h"
#include "tests/simulator/runtime/streams.h"

namespace simulator {
namespace {

void check_matrix(const GemmMatrix& matrix, int64_t rows, int64_t columns, int64_t batch) {
  if (matrix.transposed) std::swap(rows, columns);
  require(matrix.leading >= rows, "a GEMM's leading dimension is {}, for {} rows", matrix.leading,
          rows);
  require(matrix.type != CUDA_R_16BF || machine().capability >= 80, "the {} has no bf16 GEMM",
          machine().card);
  const int64_t elements =
      (batch - 1) * matrix.batch_stride + (columns - 1) * matrix.leading + rows;
  require_on_device(matrix.data, elements * size_of(matrix.type), "a GEMM");
}

void check_gemm(const Gemm& gemm) {
  check_matrix(gemm.a, gemm.m, gemm.k, gemm.batch);
  check_matrix(gemm.b, gemm.k, gemm.n, gemm.batch);
  if (gemm.beta != 0) check_matrix(gemm.c, gemm.m, gemm.n, gemm.batch);
  check_matrix(gemm.d, gemm.m, gemm.n, gemm.batch);
  if (gemm.bias != nullptr) check_matrix({gemm.bias, gemm.d.type, gemm.m}, gemm.m, 1, 1);
  if (gemm.may_sum_in_type_of_d && size_of(gemm.d.type) == 2) count(Count::kGemmsWith16BitSums);
  if (gemm.tf32) count(Count::kTf32Gemms);
}

// Dense and column-major. TF32 keeps 10 of the 23 bits of a fraction.
template <class Sum>
std::vector<Sum> read_matrix(const GemmMatrix& matrix, int64_t rows, int64_t columns, int64_t index,
                             bool tf32 = false) {
  std::vector<Sum> values(rows * columns);
  with_element(matrix.type, [&]<class T>(T /*zero*/) {
    const T* const data = static_cast<const T*>(matrix.data) + index * matrix.batch_stride;
    const int64_t row_step = matrix.transposed ? matrix.leading : 1;
    const int64_t column_step = matrix.transposed ? 1 : matrix.leading;
    for (int64_t j = 0; j < columns; ++j) {
      for (int64_t i = 0; i < rows; ++i)
        values[j * rows + i] = data[i * row_step + j * column_step];
    }
  });
  if (!tf32) return values;
  for (Sum& value : values) {
    value = std::bit_cast<float>((std::bit_cast<uint32_t>(static_cast<float>(value)) + 0x1000) &
                                 ~0x1fffU);
  }
  return values;
}

template <class Sum>
void compute_gemm(const Gemm& gemm, int64_t index) {
  const int64_t m = gemm.m;
  const std::vector<Sum> a = read_matrix<Sum>(gemm.a, m, gemm.k, index, gemm.tf32);
  const std::vector<Sum> b = read_matrix<Sum>(gemm.b, gemm.k, gemm.n, index, gemm.tf32);
  // With a beta of 0, c is not read, and may hold NaN.
  const std::vector<Sum> c =
      gemm.beta != 0 ? read_matrix<Sum>(gemm.c, m, gemm.n, index) : std::vector<Sum>(m * gemm.n);
  const std::vector<Sum> bias = gemm.bias != nullptr
                                    ? read_matrix<Sum>({gemm.bias, gemm.d.type, m}, m, 1, 0)
                                    : std::vector<Sum>(m);
  std::vector<Sum> sums(m);
  for (int64_t j = 0; j < gemm.n; ++j) {
    std::ranges::fill(sums, 0);
    for (int64_t l = 0; l < gemm.k; ++l) {
      const Sum factor = b[j * gemm.k + l];
      for (int64_t i = 0; i < m; ++i) sums[i] += a[l * m + i] * factor;
    }
    with_element(gemm.d.type, [&]<class T>(T /*zero*/) {
      T* const column = static_cast<T*>(const_cast<void*>(gemm.d.data)) +
                        index * gemm.d.batch_stride + j * gemm.d.leading;
      for (int64_t i = 0; i < m; ++i) {
        const Sum value = gemm.alpha * sums[i] + gemm.beta * c[j * m + i] + bias[i];
        column[i] = gemm.relu && value < 0 ? 0 : value;
      }
    });
  }
}

}  // namespace

void submit_gemm(cudaStream_t stream, const Gemm& gemm) {
  const auto run = [gemm] {
    for (int64_t index = 0; index < gemm.batch; ++index) {
      gemm.d.type == CUDA_R_64F ? compute_gemm<double>(gemm, index)
                                : compute_gemm<float>(gemm, index);
    }
  };
  const double operations = 2.0 * gemm.m * gemm.n * gemm.k * gemm.batch;
  const Lock lock = lock_state();
  // cuBLAS may have another kernel for any shape.
  load_on_first_use(std::format("a GEMM of {} x {} x {}", gemm.m, gemm.n, gemm.k));
  submit(stream, {.kind = Count::kGemms,
                  .name = gemm.relu ? "GEMM with ReLU" : "GEMM",
                  .seconds = kLaunchSeconds + operations / machine().flops,
                  .check = [gemm] { check_gemm(gemm); },
                  .run = computing(run)});
}

}  // namespace simulator
