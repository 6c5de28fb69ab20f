#pragma once

#include "model/kernels/cuda/lanes.cuh"
#include "model/kernels/cuda/ptx.cuh"

// Matrices of 16 rows that a warp holds in its registers, and their products on tensor cores. They
// are W blocks of 8 columns wide (see ptx.cuh). Of each block a lane has two neighbouring columns,
// in two rows: one in each half of the 16.
//
// A lane loads 16 bytes of a row straight into the words of four blocks. That shuffles the columns,
// which does no harm: a dot product is the same in any order, and a weighted sum of rows keeps the
// order, so the store undoes it.
namespace attend::kernels::cuda {

inline constexpr int kTileRows = 16;
inline constexpr int kLanesARow = 4;

template <class T, int W>
struct Tile {
  uint32_t words[2][W];  // [half][block]: two values of T, bf16 or fp16

  // This block and the next.
  __device__ Tile<T, 2> two_blocks(int block) const {
    return {{{words[0][block], words[0][block + 1]}, {words[1][block], words[1][block + 1]}}};
  }
};

// A tile in shared memory, for all warps of the block to read.
template <class T, int W>
class SharedTile {
 public:
  __device__ void put(const Tile<T, W>& tile) {
#pragma unroll
    for (int i = 0; i < 2 * W; ++i) words_[i / 2][i % 2][lane()] = tile.words[i % 2][i / 2];
  }

  // This block and the next, in the order of registers that a product wants of its left factor.
  __device__ Tile<T, 2> two_blocks(int block) const { return load<false>(block); }

  // The same, for a right factor.
  __device__ Tile<T, 2> two_blocks_by_rows(int block) const {
    const uint4 four = load_four_blocks<false>(words_[block][0], 2 * kWarpSize, kWarpSize);
    return {{{four.x, four.y}, {four.z, four.w}}};
  }

  // The same, with each 8 x 8 values transposed where they are.
  __device__ Tile<T, 2> two_transposed_blocks(int block) const { return load<true>(block); }

 private:
  template <bool kTransposed>
  __device__ Tile<T, 2> load(int block) const {
    const uint4 four = load_four_blocks<kTransposed>(words_[block][0], kWarpSize, 2 * kWarpSize);
    return {{{four.x, four.z}, {four.y, four.w}}};
  }

  alignas(16) uint32_t words_[W][2][kWarpSize];
};

template <int W>
struct FloatTile {
  float values[W][4];

  __device__ float& at(int half, int block, int pair) { return values[block][2 * half + pair]; }
  __device__ float at(int half, int block, int pair) const {
    return values[block][2 * half + pair];
  }
};

// Calls body(half, block, pair) for each element that this lane has.
template <int W, class Body>
__device__ void for_elements(Body body) {
#pragma unroll
  for (int i = 0; i < 4 * W; ++i) body(i / 2 % 2, i / 4, i % 2);
}

__device__ inline int tile_row(int half) {
  return 8 * half + lane() / kLanesARow;
}

// In a result of dot_rows(), which was never loaded and so is not shuffled.
__device__ inline int tile_column(int block, int pair) {
  return 8 * block + 2 * (lane() % kLanesARow) + pair;
}

// A stretch of 16-bit values in memory. What lies beyond its rows or its width loads as zero.
struct TileMemory {
  uint16_t* data;
  int stride;
  int rows;
  int width;  // a multiple of 8, as are `stride` and the place of `data`

  // Calls body(half, first of four blocks, their 16 bytes).
  template <int W, class Body>
  __device__ void for_packs(Body body) const {
#pragma unroll
    for (int i = 0; i < W / 2; ++i) {
      const int half = i % 2;
      const int block = i / 2 * 4;
      const int column = 8 * block + kPack * (lane() % kLanesARow);
      if (tile_row(half) >= rows || column >= width) continue;
      body(half, block, reinterpret_cast<uint4*>(data + tile_row(half) * stride + column));
    }
  }
};

template <class T, int W>
__device__ Tile<T, W> load_tile(const TileMemory& memory) {
  Tile<T, W> tile{};
  memory.for_packs<W>([&](int half, int block, const uint4* place) {
    const uint4 pack = *place;
    tile.words[half][block] = pack.x;
    tile.words[half][block + 1] = pack.y;
    tile.words[half][block + 2] = pack.z;
    tile.words[half][block + 3] = pack.w;
  });
  return tile;
}

template <class T, int W>
__device__ Tile<T, W> rounded(const FloatTile<W>& floats) {
  Tile<T, W> tile;
#pragma unroll
  for (int i = 0; i < 2 * W; ++i) {
    tile.words[i % 2][i / 2] = word_of<T>(floats.at(i % 2, i / 2, 0), floats.at(i % 2, i / 2, 1));
  }
  return tile;
}

template <class T, int W>
__device__ void store_tile(const FloatTile<W>& floats, const TileMemory& memory) {
  const Tile<T, W> tile = rounded<T>(floats);
  memory.for_packs<W>([&](int half, int block, uint4* place) {
    __stwb(place, uint4{tile.words[half][block], tile.words[half][block + 1],
                        tile.words[half][block + 2], tile.words[half][block + 3]});
  });
}

// Element (i, j) is the dot product of row i of `a`, a Tile or a SharedTile, and row j of `b`.
template <class AnyTile, class T, int W>
__device__ FloatTile<2> dot_rows(const AnyTile& a, const SharedTile<T, W>& b) {
  FloatTile<2> dots{};
#pragma unroll
  for (int block = 0; block < W; block += 2) {
    const Tile<T, 2> x = a.two_blocks(block);
    const Tile<T, 2> y = b.two_blocks_by_rows(block);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      multiply_add<T>(dots.values[half], x.words[0][0], x.words[1][0], x.words[0][1], x.words[1][1],
                      y.words[half][0], y.words[half][1]);
    }
  }
  return dots;
}

// The dot product of this lane's row of `a` in that half and the same row of `b`.
template <class T, int W>
__device__ float dot_same_row(const Tile<T, W>& a, const Tile<T, W>& b, int half) {
  float sum = 0;
#pragma unroll
  for (int i = 0; i < 2 * W; ++i) {
    sum += element_in<T>(a.words[half][i / 2], i % 2) * element_in<T>(b.words[half][i / 2], i % 2);
  }
  return warp_reduce<kLanesARow>(sum, Add{});
}

// sums[16, :] += weights[16, 16] rows[16, :].
template <class T, int W>
__device__ void add_weighted_rows(FloatTile<W>& sums, const Tile<T, 2>& weights,
                                  const SharedTile<T, W>& rows) {
#pragma unroll
  for (int block = 0; block < W; block += 2) {
    const Tile<T, 2> columns = rows.two_transposed_blocks(block);
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      multiply_add<T>(sums.values[block + i], weights.words[0][0], weights.words[1][0],
                      weights.words[0][1], weights.words[1][1], columns.words[0][i],
                      columns.words[1][i]);
    }
  }
}

// Of twice N sums over some rows, this lane keeps one half and the lane at this distance the other,
// each over the rows of both.
template <int N>
__device__ Floats<N> merge_rows(const Floats<2 * N>& sums, int distance) {
  const bool is_upper = (lane() & distance) != 0;
  return each<N>([&](int i) {
    const float lower = sums[i];
    const float upper = sums[N + i];
    return (is_upper ? upper : lower) +
           __shfl_xor_sync(kAllLanes, is_upper ? lower : upper, distance);
  });
}

// The sums down the tile's columns. This lane gets those from first_summed_column() on.
template <int W>
__device__ Floats<W / 4> sum_columns(const FloatTile<W>& tile) {
  const Floats<2 * W> own =
      each<2 * W>([&](int i) { return tile.at(0, i / 2, i % 2) + tile.at(1, i / 2, i % 2); });
  return merge_rows<W / 4>(merge_rows<W / 2>(merge_rows<W>(own, 16), 8), 4);
}

// As TileMemory counts columns.
template <int W>
__device__ int first_summed_column() {
  const int held = lane() / kLanesARow * (W / 4);  // among the 2 W that a lane has in a row
  return (held / kPack * kLanesARow + lane() % kLanesARow) * kPack + held % kPack;
}

template <class T>
__device__ Tile<T, 2> transposed(const Tile<T, 2>& tile) {
  return {{{transposed(tile.words[0][0]), transposed(tile.words[1][0])},
           {transposed(tile.words[0][1]), transposed(tile.words[1][1])}}};
}

}  // namespace attend::kernels::cuda
