// GEMMs of a sentence's size, for which a BLAS call costs more than the arithmetic.
namespace attend::kernels::cpu::HWY_NAMESPACE {

HWY_INLINE HeadRows from(HeadRows rows, int64_t row, int64_t column = 0) {
  return {rows.data + row * rows.stride + column, rows.stride};
}

HWY_INLINE Strided strided(HeadRows rows) {
  return {rows.data, rows.stride, 1};
}

enum class Write { kReplace, kAdd };

// Cache lines that are needed next. Asked for all at once they would stall the processor, so the
// GEMMs ask for a few with each tile, and they come from memory while the arithmetic goes on.
class PrefetchQueue {
 public:
  void clear() { next_ = size_ = 0; }

  void add(HeadRows rows, int64_t count, int64_t width) {
    int64_t size = size_;
    for (int64_t row = 0; row < count && size + ceil_div(width, kCacheLine) <= kCapacity; ++row) {
      for (int64_t i = 0; i < width; i += kCacheLine) lines_[size++] = from(rows, row, i).data;
    }
    size_ = size;
  }

  HWY_INLINE void fetch_some() {
    const int64_t end = std::min(next_ + kLinesATile, size_);
    for (int64_t i = next_; i < end; ++i) hwy::Prefetch(lines_[i]);
    next_ = end;
  }

  HWY_INLINE void fetch_all() {
    while (next_ < size_) fetch_some();
  }

 private:
  static constexpr int64_t kLinesATile = 16;
  static constexpr int64_t kCapacity = 512;  // as many as the first-level cache holds

  std::array<const float*, kCapacity> lines_;
  int64_t next_ = 0, size_ = 0;
};

// Up to four vectors of each row of the result. As many rows at a time are summed in registers as
// keep both multipliers busy.
template <class... At>
HWY_NOINLINE void gemm_columns(Write write, Strided a, HeadRows b, HeadRows c, int64_t rows,
                               int64_t depth, PrefetchQueue& upcoming, At... at) {
  constexpr int kVectors = sizeof...(At);
  constexpr int kRows = kVectors == 1 ? 8 : kVectors == 4 && HWY_REGISTERS < 32 ? 3 : 4;
  for (; rows > 0; rows -= kRows, a.data += kRows * a.row_step, c.data += kRows * c.stride) {
    upcoming.fetch_some();
    Vector sums[kRows][kVectors];
    const float* a_rows[kRows];
    for (int i = 0; i < kRows; ++i) {
      for (Vector& sum : sums[i]) sum = splat(0);
      a_rows[i] =
          a.data + std::min<int64_t>(i, rows - 1) * a.row_step;  // spare rows repeat the last
    }
    for (int64_t p = 0; p < depth; ++p) {
      const auto add_products = [&](int j, Vector b_part) HWY_ATTR {
        for (int i = 0; i < kRows; ++i) {
          sums[i][j] = hn::MulAdd(splat(a_rows[i][p * a.column_step]), b_part, sums[i][j]);
        }
      };
      int j = 0;
      (add_products(j++, at.load(b.data + p * b.stride)), ...);
    }
    for (int i = 0; i < kRows; ++i) {
      if (i >= rows) break;
      float* out = c.data + i * c.stride;
      int j = 0;
      ((write == Write::kAdd ? at.add(sums[i][j++], out) : at.store(sums[i][j++], out)), ...);
    }
  }
}

// c[rows, columns] = a[rows, depth] b[depth, columns], or += that.
HWY_INLINE void small_gemm(Write write, Strided a, HeadRows b, HeadRows c, int64_t rows,
                           int64_t depth, int64_t columns, PrefetchQueue& upcoming) {
  int64_t column = 0;
  const auto take = [&]<int... kVector>(std::integer_sequence<int, kVector...>) HWY_ATTR {
    constexpr int64_t kWidth = sizeof...(kVector) * kLanes;
    for (; column + kWidth <= columns; column += kWidth) {
      gemm_columns(write, a, b, c, rows, depth, upcoming, Whole{column + kVector * kLanes}...);
    }
  };
  take(std::make_integer_sequence<int, 4>());
  take(std::make_integer_sequence<int, 3>());
  take(std::make_integer_sequence<int, 2>());
  for_vectors(Range{column, columns},
              [&](auto at) { gemm_columns(write, a, b, c, rows, depth, upcoming, at); });
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
