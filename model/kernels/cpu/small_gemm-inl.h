// GEMMs of a sentence's size, for which a BLAS call costs more than the arithmetic.
namespace attend::kernels::cpu::HWY_NAMESPACE {

HWY_INLINE HeadRows from(HeadRows rows, int64_t row, int64_t column = 0) {
  return {rows.data + row * rows.stride + column, rows.stride};
}

HWY_INLINE Strided strided(HeadRows rows) {
  return {rows.data, rows.stride, 1};
}

enum class Write { kReplace, kAdd };

// Four rows by one or two vectors of the result, held in registers.
template <Write kWrite, class... At>
HWY_INLINE void gemm_tile(Strided a, HeadRows b, HeadRows c, int64_t rows, int64_t depth,
                          At... at) {
  constexpr int kRows = 4;
  Vector sums[kRows][sizeof...(At)];
  const float* a_rows[kRows];
  for (int i = 0; i < kRows; ++i) {
    for (Vector& sum : sums[i]) sum = splat(0);
    a_rows[i] = a.data + std::min<int64_t>(i, rows - 1) * a.row_step;  // spare rows repeat the last
  }
  for (int64_t p = 0; p < depth; ++p) {
    const Vector b_row[] = {at.load(b.data + p * b.stride)...};
    for (int i = 0; i < kRows; ++i) {
      const Vector factor = splat(a_rows[i][p * a.column_step]);
      for (size_t j = 0; j < sizeof...(At); ++j) {
        sums[i][j] = hn::MulAdd(factor, b_row[j], sums[i][j]);
      }
    }
  }
  for (int i = 0; i < kRows; ++i) {
    if (i >= rows) break;
    float* out = c.data + i * c.stride;
    size_t j = 0;
    ((kWrite == Write::kAdd ? at.add(sums[i][j++], out) : at.store(sums[i][j++], out)), ...);
  }
}

// c[rows, columns] = a[rows, depth] b[depth, columns], or += that.
template <Write kWrite>
HWY_NOINLINE void small_gemm(Strided a, HeadRows b, HeadRows c, int64_t rows, int64_t depth,
                             int64_t columns) {
  for (int64_t row = 0; row < rows; row += 4, a.data += 4 * a.row_step, c.data += 4 * c.stride) {
    int64_t column = 0;
    for (; column + 2 * kLanes <= columns; column += 2 * kLanes) {
      gemm_tile<kWrite>(a, b, c, rows - row, depth, Whole{column}, Whole{column + kLanes});
    }
    for_vectors(Range{column, columns},
                [&](auto at) { gemm_tile<kWrite>(a, b, c, rows - row, depth, at); });
  }
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
