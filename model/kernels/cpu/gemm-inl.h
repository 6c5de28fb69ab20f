// GEMMs in fp32. A block of b is packed to lie in the second-level cache, a few rows of a
// stay in the first while that block streams past them, and a tile of c is summed in registers.
// Each element is summed in the order of the depth, whatever the threads and the other rows.
namespace attend::kernels::cpu::HWY_NAMESPACE {

// The tile's sums, a row of b and one factor just fill the registers.
inline constexpr int64_t kTileRows = 6;
inline constexpr int64_t kTileVectors = HWY_REGISTERS >= 32 ? 4 : 2;
inline constexpr int64_t kTileColumns = kTileVectors * kLanes;
inline constexpr int64_t kBlockDepth = 256;
inline constexpr int64_t kBlockFloats = 1 << 16;       // of b
inline constexpr int64_t kBlockRows = 16 * kTileRows;  // of a transposed a

// Into panels [depth, kTileColumns], the last filled up with zeros.
inline HWY_NOINLINE void pack_b(Strided b, int64_t depth, int64_t columns, float* packed) {
  const int64_t whole_columns = columns / kTileColumns * kTileColumns;
  const int64_t whole_depth = b.column_step == 1 ? depth : depth / 4 * 4;
  const auto place = [&](size_t p, size_t j) {
    return packed + (j - j % kTileColumns) * depth + p * kTileColumns + j % kTileColumns;
  };
  if (b.column_step == 1) {
    constexpr int64_t kRowsAtOnce = 8;
    for (int64_t first = 0; first < depth; first += kRowsAtOnce) {
      const int64_t end = std::min(first + kRowsAtOnce, depth);
      for (int64_t j = 0; j < whole_columns; j += kTileColumns) {
        for (int64_t p = first; p < end; ++p) {
          for_vectors(kTileColumns,
                      [&](auto at) { at.store(at.load(b.from(p, j).data), place(p, j)); });
        }
      }
    }
  } else {
    for (int64_t j = 0; j < whole_columns; j += kLanes) {
      for (int64_t p = 0; p < whole_depth; p += 4) {
        transpose_four(b.from(p, j).data, b.column_step, kLanes, place(p, j), kTileColumns);
      }
    }
  }
  const int64_t first_ragged = whole_depth == depth ? whole_columns : 0;
  for (int64_t j = first_ragged; j < round_up(columns, kTileColumns); ++j) {
    for (int64_t p = j < whole_columns ? whole_depth : 0; p < depth; ++p) {
      *place(p, j) = j < columns ? *b.from(p, j).data : 0;
    }
  }
}

// A transposed a, into panels [depth, kTileRows]: read in place, its columns would lie a power of
// two apart and share a few lines of the cache.
inline HWY_NOINLINE void pack_a(Strided a, int64_t rows, int64_t depth, float* packed) {
  constexpr int64_t kColumnsAtOnce = 8;
  for (int64_t first = 0; first < depth; first += kColumnsAtOnce) {
    const int64_t end = std::min(first + kColumnsAtOnce, depth);
    for (int64_t i = 0; i < rows; i += kTileRows) {
      for (int64_t p = first; p < end; ++p) {
        float* place = packed + i * depth + p * kTileRows;
        if (i + kTileRows <= rows) {
          hwy::CopyBytes<kTileRows * sizeof(float)>(a.from(i, p).data, place);
        } else {
          std::copy_n(a.from(i, p).data, rows - i, place);
        }
      }
    }
  }
}

// A part of a factor that is needed next. Asking for a little of it with each tile lets it come
// from memory while the arithmetic goes on.
class Upcoming {
 public:
  Upcoming() = default;
  Upcoming(Strided part, int64_t rows, int64_t columns, int64_t tiles) {
    const bool by_rows = part.column_step == 1;
    next_ = part.data;
    step_ = by_rows ? part.row_step : part.column_step;
    runs_ = by_rows ? rows : columns;
    run_ = by_rows ? columns : rows;
    floats_a_tile_ = round_up(ceil_div(rows * columns, tiles), kCacheLine);
  }

  HWY_INLINE void fetch_some() {
    for (int64_t left = floats_a_tile_; left > 0 && runs_ > 0; left -= kCacheLine) {
      __builtin_prefetch(next_ + done_, /*write=*/0, /*into the second level*/ 2);
      done_ += kCacheLine;
      if (done_ < run_) continue;
      done_ = 0;
      next_ += step_;
      --runs_;
    }
  }

 private:
  const float* next_ = nullptr;
  int64_t step_ = 0, runs_ = 0, run_ = 0, done_ = 0, floats_a_tile_ = 0;
};

// Up to kTileRows rows of c, across a packed block. `start` is what the product is added to.
struct Strip {
  int64_t rows, depth, columns;
  Strided a;
  const float* packed_b;
  Strided start;
  float* c;
  int64_t c_stride;
};

template <int64_t kStep>  // along a row of a
HWY_NOINLINE void multiply_strip(const Strip& strip, Upcoming& next_a, Upcoming& next_b) {
  const int64_t depth = strip.depth;
  const float* a[kTileRows];
  for (int64_t i = 0; i < kTileRows; ++i) a[i] = strip.a.from(std::min(i, strip.rows - 1), 0).data;
  const float* b = strip.packed_b;
  for (int64_t column = 0; column < strip.columns; column += kTileColumns) {
    next_a.fetch_some();
    next_b.fetch_some();
    Vector sums[kTileRows][kTileVectors];
    HWY_UNROLL(6) for (int64_t i = 0; i < kTileRows; ++i) {
      hwy::Prefetch(strip.c + i * strip.c_stride + column);
      HWY_UNROLL(4) for (Vector& sum : sums[i]) sum = splat(0);
    }
    HWY_UNROLL(4) for (int64_t p = 0; p < depth; ++p, b += kTileColumns) {
      Vector b_row[kTileVectors];
      HWY_UNROLL(4)
      for (int64_t j = 0; j < kTileVectors; ++j) b_row[j] = hn::Load(kFloats, b + j * kLanes);
      HWY_UNROLL(6) for (int64_t i = 0; i < kTileRows; ++i) {
        const Vector factor = splat(a[i][p * kStep]);
        HWY_UNROLL(4) for (int64_t j = 0; j < kTileVectors; ++j) {
          sums[i][j] = hn::MulAdd(factor, b_row[j], sums[i][j]);
        }
      }
    }
    const auto write = [&](int64_t i, auto at, Vector sum) HWY_ATTR {
      if (strip.start.data != nullptr) sum = sum + at.load(strip.start.from(i, 0).data);
      at.store(sum, strip.c + i * strip.c_stride);
    };
    const int64_t left = strip.columns - column;
    HWY_UNROLL(6) for (int64_t i = 0; i < kTileRows; ++i) {
      if (i == strip.rows) break;
      HWY_UNROLL(4) for (int64_t j = 0; j < kTileVectors; ++j) {
        if (HWY_LIKELY(left >= kTileColumns)) {
          write(i, Whole{column + j * kLanes}, sums[i][j]);
        } else if (left > j * kLanes) {
          write(i, Tail{column + j * kLanes, static_cast<size_t>(left - j * kLanes)}, sums[i][j]);
        }
      }
    }
  }
}

// The part of b that is packed at once.
struct Block {
  Range depth;
  Range columns;
};

// Adds a block's share to `rows` of c.
inline void multiply_block(const Gemm& op, Range rows, Block block, std::optional<Block> next) {
  thread_local const auto packed_b = hwy::AllocateAligned<float>(kBlockFloats);
  thread_local const auto packed_a = hwy::AllocateAligned<float>(kBlockRows * kBlockDepth);
  const auto [depth, columns] = block;
  pack_b(op.b.from(depth.begin, columns.begin), depth.size(), columns.size(), packed_b.get());
  const int64_t tiles_a_strip = ceil_div(columns.size(), kTileColumns);
  Upcoming next_b;
  if (next) {
    next_b = {op.b.from(next->depth.begin, next->columns.begin), next->depth.size(),
              next->columns.size(), tiles_a_strip * ceil_div(rows.size(), kTileRows)};
  }

  const bool packs_a = op.a.column_step != 1;
  const int64_t group = packs_a ? kBlockRows : kTileRows;
  for (int64_t first = rows.begin; first < rows.end; first += group) {
    const int64_t end = std::min(first + group, rows.end);
    if (packs_a) pack_a(op.a.from(first, depth.begin), end - first, depth.size(), packed_a.get());
    // The group below, or after the last one the next block's first.
    const bool wraps = end == rows.end && next.has_value();
    const int64_t next_row = wraps ? rows.begin : end;
    const Range next_depth = wraps ? next->depth : depth;
    Upcoming next_a(op.a.from(next_row, next_depth.begin), std::min(group, rows.end - next_row),
                    next_depth.size(), tiles_a_strip * ceil_div(end - first, kTileRows));
    for (int64_t row = first; row < end; row += kTileRows) {
      float* c = op.c + row * op.c_stride + columns.begin;
      Strip strip{std::min(kTileRows, end - row),
                  depth.size(),
                  columns.size(),
                  op.a.from(row, depth.begin),
                  packed_b.get(),
                  {},
                  c,
                  op.c_stride};
      if (op.adds || depth.begin > 0) {
        strip.start = {c, op.c_stride, 1};
      } else if (op.bias != nullptr) {
        strip.start = {op.bias + columns.begin, 0, 1};
      }
      if (packs_a) strip.a = {packed_a.get() + (row - first) * depth.size(), 1, kTileRows};
      (packs_a ? multiply_strip<kTileRows> : multiply_strip<1>)(strip, next_a, next_b);
    }
  }
}

// One thread's rows and columns of c.
inline void multiply_part(const Gemm& op, Range rows, Range columns) {
  const int64_t layers = ceil_div(op.depth, kBlockDepth);
  const int64_t width = kBlockFloats / ceil_div(op.depth, layers) / kTileColumns * kTileColumns;
  const auto block_at = [&](int64_t index) -> std::optional<Block> {
    const int64_t first = columns.begin + index / layers * width;
    if (first >= columns.end) return {};
    return Block{share_of(op.depth, index % layers, layers),
                 {first, std::min(first + width, columns.end)}};
  };
  for (int64_t index = 0; const std::optional<Block> block = block_at(index); ++index) {
    multiply_block(op, rows, *block, block_at(index + 1));
  }
}

// The threads take a grid of parts of c, as nearly square as may be: each packs its own factors.
template <class Multiply>
void split_among_threads(const Gemm& op, int64_t tile_rows, int64_t tile_columns,
                         Multiply multiply) {
  constexpr int64_t kLeastWorkAThread = 1 << 18;
  const int64_t threads =
      std::clamp<int64_t>(op.rows * op.depth * op.columns / kLeastWorkAThread, 1, thread_count());
  const auto edges = [&](int64_t down) { return op.rows / down + op.columns / (threads / down); };
  int64_t down = threads;
  for (int64_t other = threads - 1; other > 0; --other) {
    if (threads % other == 0 && edges(other) < edges(down)) down = other;
  }
  const auto in_tiles = [](int64_t size, int64_t tile, int64_t part, int64_t parts) {
    const Range tiles = share_of(ceil_div(size, tile), part, parts);
    return Range{tiles.begin * tile, std::min(tiles.end * tile, size)};
  };
  parallel_for(threads, kLeastWorkAThread, [&](Range /*one*/, int64_t part) {
    const Range rows = in_tiles(op.rows, tile_rows, part % down, down);
    const Range columns = in_tiles(op.columns, tile_columns, part / down, threads / down);
    if (!rows.empty() && !columns.empty()) multiply(op, rows, columns);
  });
}

inline void gemm(const Gemm& op) {
  split_among_threads(op, kTileRows, kTileColumns, multiply_part);
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
