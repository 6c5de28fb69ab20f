#pragma once

#include <cstdint>
#include <vector>

// Matrices, and the arguments of the kernels that multiply them and sum their rows.
namespace attend::kernels {

enum class Dtype { kFloat32, kBFloat16, kFloat16 };

// The shape and type of the `void*` arguments beside it, which are dense and row-major.
struct Matrix {
  int64_t rows;
  int64_t width;
  Dtype dtype;
};

// Element (i, j) is data[i * row_step + j * column_step], so a transpose is free.
struct Strided {
  const float* data;
  int64_t row_step;
  int64_t column_step;

  Strided transposed() const { return {data, column_step, row_step}; }
  Strided from(int64_t row, int64_t column) const {
    return {data + row * row_step + column * column_step, row_step, column_step};
  }
};

// c[rows, columns] = a[rows, depth] b[depth, columns], plus `bias` in each row or plus c itself.
// Each factor is dense along its rows or along its columns.
struct Gemm {
  int64_t rows;
  int64_t depth;
  int64_t columns;
  Strided a;
  Strided b;
  float* c;
  int64_t c_stride;
  const float* bias;  // may be null
  bool adds;          // c += a b, instead of c = a b
};

// total[width] += each row of parts[count, width].
struct PartialSums {
  const float* parts;
  float* total;
  int32_t count;
  int32_t width;
};

// Room for the sums over rows that give a bias or a gain its gradient. A CPU kernel finishes them
// itself. A CUDA kernel only lists them in `unfinished`, so that one launch can finish many.
struct SumScratch {
  float* data;  // partial_sums() floats for each column of each sum
  std::vector<PartialSums>* unfinished;
};

// total[width] += each row of `values`.
struct ColumnSums {
  Matrix shape;
  const void* values;
  int64_t stride;  // elements from one row to the next: the width, or a multiple of it
  float* total;
  SumScratch scratch;
};

// totals[width] += each row of values[rows, width]. It is for a few columns, such as the losses,
// sums in fp64, and leaves no partial sums.
struct Totals {
  int64_t rows;
  int64_t width;
  const float* values;
  double* totals;
};

}  // namespace attend::kernels
