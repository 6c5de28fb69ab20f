// GEMMs of fp32 tensors in bf16: the factors are rounded as they are packed, so no bf16 copy of
// them ever goes through memory, and oneDNN multiplies the packed blocks into fp32 sums.
//
// The instruction takes two depths in each 32-bit word. Which two does not matter as long as both
// factors agree, so depth p is paired with p + kLanes, and pairing two vectors needs no shuffle.
namespace attend::kernels::cpu::HWY_NAMESPACE::bf16 {

inline constexpr int64_t kPanelColumns = 64;
inline constexpr int64_t kGroupRows = 96;  // whole tiles for AVX-512 (6 rows) and for AMX (16)
inline constexpr int64_t kRowStep = 8;     // a shorter group is rounded up to this
inline constexpr int64_t kMostPairs = 256;
inline constexpr int64_t kBlockWords = 1 << 17;  // of b: half a second-level cache
// Not a power of two, which would put a column of words into a few lines of the cache.
inline constexpr int64_t kRowWords = kMostPairs + kCacheLine;

// Both rounded to the nearest bf16, ties to even, as the halves of a word.
HWY_INLINE Vector pair_up(Vector low, Vector high) {
  const auto rounded = [](Vector x) HWY_ATTR {
    const Words bits = hn::BitCast(kWords, x);
    return bits + hn::Set(kWords, 0x7fff) + (hn::ShiftRight<16>(bits) & hn::Set(kWords, 1));
  };
  return hn::BitCast(kFloats, hn::OrAnd(hn::ShiftRight<16>(rounded(low)), rounded(high),
                                        hn::Set(kWords, ~0xffffU)));
}

inline int64_t pairs_in(int64_t depth) {
  return round_up(depth, 2 * kLanes) / 2;  // zeros fill the rest
}

// x[rows, depth], dense along its depth, into words [rows, pairs].
HWY_INLINE void pair_along_rows(Strided x, int64_t rows, int64_t depth, float* words,
                                int64_t stride) {
  for (int64_t i = 0; i < rows; ++i, words += stride) {
    const float* row = x.from(i, 0).data;
    int64_t p = 0;
    for (; p + 2 * kLanes <= depth; p += 2 * kLanes) {
      Whole{p / 2}.store(pair_up(Whole{p}.load(row), Whole{p + kLanes}.load(row)), words);
    }
    if (p == depth) continue;
    const auto rest = [&](int64_t at) HWY_ATTR {
      return Tail{at, static_cast<size_t>(std::max<int64_t>(depth - at, 0))}.load(row);
    };
    Whole{p / 2}.store(pair_up(rest(p), rest(p + kLanes)), words);
  }
}

// x[depth, columns], dense along its columns, into words: store(pair, column, a vector of them).
template <class Store>
HWY_INLINE void pair_across_rows(Strided x, int64_t depth, int64_t columns, Store store) {
  for (int64_t pair = 0; pair < pairs_in(depth); ++pair) {
    const int64_t low = pair + pair / kLanes * kLanes;
    for_vectors(columns, [&](auto at) {
      const auto row = [&](int64_t p)
                           HWY_ATTR { return p < depth ? at.load(x.from(p, 0).data) : splat(0); };
      store(pair, at.column, pair_up(row(low), row(low + kLanes)));
    });
  }
}

// from[rows, columns] into to[columns, rows]. Both sizes are rounded up: to kLanes and to 4.
HWY_INLINE void transpose(const float* from, int64_t from_stride, int64_t rows, int64_t columns,
                          float* to, int64_t to_stride) {
  for (int64_t i = 0; i < rows; i += kLanes) {
    for (int64_t j = 0; j < columns; j += 4) {
      transpose_four(from + i * from_stride + j, from_stride, kLanes, to + j * to_stride + i,
                     to_stride);
    }
  }
}

// A thread's packed factors. Rows and columns past a ragged edge hold what was there before: they
// reach only sums that are thrown away.
class Packed {
 public:
  // Into panels [pairs, kPanelColumns].
  HWY_NOINLINE void pack_b(Strided b, int64_t depth, int64_t columns) {
    pairs_ = pairs_in(depth);
    if (b.column_step == 1) {
      return pair_across_rows(b, depth, columns, [&](int64_t pair, int64_t j, Vector words) {
        hn::Store(words, kFloats, b_at(pair, j));
      });
    }
    for (int64_t j = 0; j < columns; j += kLanes) {
      pair_along_rows(b.from(0, j).transposed(), std::min(kLanes, columns - j), depth,
                      turning_.data(), kRowWords);
      transpose(turning_.data(), kRowWords, kLanes, pairs_, b_at(0, j), kPanelColumns);
    }
  }

  // Into [rows, pairs].
  HWY_NOINLINE void pack_a(Strided a, int64_t rows, int64_t depth) {
    if (a.column_step == 1) return pair_along_rows(a, rows, depth, a_.data(), kRowWords);
    pair_across_rows(a.transposed(), depth, rows, [&](int64_t pair, int64_t i, Vector words) {
      hn::Store(words, kFloats, turning_.data() + pair * kGroupRows + i);
    });
    transpose(turning_.data(), kGroupRows, pairs_, rows, a_.data(), kRowWords);
  }

  // The packed rows times the panel at `column`, into c[rows, columns].
  void multiply(MultiplyTile multiply_tile, int64_t rows, int64_t column, int64_t columns,
                HeadRows c, bool adds) {
    Bf16Tile tile{round_up(rows, kRowStep), pairs_, kPanelColumns, a_.data(), kRowWords,
                  b_at(0, column),          c.data, c.stride,      adds};
    if (tile.rows == rows && tile.columns == columns) return multiply_tile(tile);
    tile.c = turning_.data();
    tile.c_stride = kPanelColumns;
    tile.adds = false;
    multiply_tile(tile);
    for (int64_t i = 0; i < rows; ++i) {
      for_vectors(columns, [&](auto at) {
        const Vector sum = at.load(tile.c + i * kPanelColumns);
        adds ? at.add(sum, from(c, i).data) : at.store(sum, from(c, i).data);
      });
    }
  }

 private:
  float* b_at(int64_t pair, size_t j) {
    return b_.data() + (j - j % kPanelColumns) * pairs_ + pair * kPanelColumns + j % kPanelColumns;
  }

  int64_t pairs_ = 0;
  hwy::AlignedVector<float> a_ = hwy::AlignedVector<float>(kGroupRows * kRowWords);
  hwy::AlignedVector<float> b_ = hwy::AlignedVector<float>(kBlockWords);
  hwy::AlignedVector<float> turning_ = hwy::AlignedVector<float>(kGroupRows * kRowWords);
};

inline void multiply_block(MultiplyTile multiply_tile, const Gemm& op, Range rows, Block block,
                           Packed& packed) {
  const auto [depth, columns] = block;
  packed.pack_b(op.b.from(depth.begin, columns.begin), depth.size(), columns.size());
  const bool adds = op.adds || depth.begin > 0;
  for (int64_t first = rows.begin; first < rows.end; first += kGroupRows) {
    const int64_t count = std::min(kGroupRows, rows.end - first);
    packed.pack_a(op.a.from(first, depth.begin), count, depth.size());
    for (int64_t j = columns.begin; j < columns.end; j += kPanelColumns) {
      const int64_t width = std::min(kPanelColumns, columns.end - j);
      const HeadRows c = from({op.c, op.c_stride}, first, j);
      packed.multiply(multiply_tile, count, j - columns.begin, width, c, adds);
      if (op.bias == nullptr || adds) continue;
      for (int64_t i = 0; i < count; ++i) {
        for_vectors(width, [&](auto at) { at.add(at.load(op.bias + j), from(c, i).data); });
      }
    }
  }
}

inline void multiply_part(MultiplyTile multiply_tile, const Gemm& op, Range rows, Range columns) {
  thread_local Packed packed;
  const int64_t layers = ceil_div(op.depth, 2 * kMostPairs);
  const int64_t pairs = pairs_in(ceil_div(op.depth, layers));
  const int64_t width = kBlockWords / pairs / kPanelColumns * kPanelColumns;
  for (int64_t j = columns.begin; j < columns.end; j += width) {
    for (int64_t p = 0; p < op.depth; p += 2 * pairs) {
      multiply_block(
          multiply_tile, op, rows,
          {{p, std::min(p + 2 * pairs, op.depth)}, {j, std::min(j + width, columns.end)}}, packed);
    }
  }
  release_bf16_tiles();
}

inline void gemm(MultiplyTile multiply_tile, const Gemm& op) {
  split_among_threads(op, kRowStep, kPanelColumns, std::bind_front(multiply_part, multiply_tile));
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE::bf16
