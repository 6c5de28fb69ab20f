// What the CPU kernels share: walking a row in vectors, softmax, dropout and column sums.
namespace attend::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kFloats;
using Vector = hn::Vec<decltype(kFloats)>;
inline constexpr int64_t kLanes = hn::MaxLanes(kFloats);
inline constexpr int64_t kCacheLine = 16;  // floats
inline constexpr float kMinusInfinity = -std::numeric_limits<float>::infinity();

HWY_INLINE Vector splat(float value) {
  return hn::Set(kFloats, value);
}

HWY_INLINE float sum_of(Vector lanes) {
  return hn::ReduceSum(kFloats, lanes);
}

// A whole vector at `column` of any row...
struct Whole {
  int64_t column;

  Vector load(const float* row) const { return hn::LoadU(kFloats, row + column); }
  void store(Vector value, float* row) const { hn::StoreU(value, kFloats, row + column); }
  void add(Vector value, float* row) const { store(load(row) + value, row); }
  static Vector or_else(Vector value, float /*outside*/) { return value; }
};

// ...or the `count` lanes left at its end. The others load as zero.
struct Tail {
  int64_t column;
  size_t count;

  Vector load(const float* row) const { return hn::LoadN(kFloats, row + column, count); }
  void store(Vector value, float* row) const { hn::StoreN(value, kFloats, row + column, count); }
  void add(Vector value, float* row) const { store(load(row) + value, row); }
  Vector or_else(Vector value, float outside) const {
    return hn::IfThenElse(hn::FirstN(kFloats, count), value, splat(outside));
  }
};

// Calls body(at) for each Whole of the columns, and for their Tail if there is one.
template <class Body>
HWY_INLINE void for_vectors(Range columns, Body body) {
  int64_t column = columns.begin;
  for (; column + kLanes <= columns.end; column += kLanes) body(Whole{column});
  if (column < columns.end) body(Tail{column, static_cast<size_t>(columns.end - column)});
}

template <class Body>
HWY_INLINE void for_vectors(int64_t width, Body body) {
  for_vectors(Range{0, width}, body);
}

// Row `row` of an fp32 Matrix. Null stays null.
HWY_INLINE float* row_of(void* data, const Matrix& shape, int64_t row) {
  return data == nullptr ? nullptr : static_cast<float*>(data) + row * shape.width;
}

HWY_INLINE const float* row_of(const void* data, const Matrix& shape, int64_t row) {
  return row_of(const_cast<void*>(data), shape, row);
}

// Four columns of `count` rows, at most kLanes, become four vectors. Spare lanes repeat the last
// row. Loads put every fourth row side by side, so that no shuffle crosses a 128-bit block.
HWY_INLINE void transpose_four(const float* from, int64_t from_stride, int64_t count, float* to,
                               int64_t to_stride) {
  const auto gather = [&]<int... kBlock>(int64_t row,
                                         std::integer_sequence<int, kBlock...>) HWY_ATTR {
    const auto place = [&](int block) {
      return from + std::min(row + 4 * block, count - 1) * from_stride;
    };
    Vector rows = hn::LoadDup128(kFloats, place(0));
    ((rows = hn::InsertBlock<kBlock + 1>(rows, hn::LoadU(hn::Full128<float>(), place(kBlock + 1)))),
     ...);
    return rows;
  };
  constexpr auto kLaterBlocks = std::make_integer_sequence<int, kLanes / 4 - 1>();
  const Vector a = gather(0, kLaterBlocks), b = gather(1, kLaterBlocks);
  const Vector c = gather(2, kLaterBlocks), d = gather(3, kLaterBlocks);
  const Vector ac_low = hn::InterleaveLower(kFloats, a, c),
               ac_high = hn::InterleaveUpper(kFloats, a, c);
  const Vector bd_low = hn::InterleaveLower(kFloats, b, d),
               bd_high = hn::InterleaveUpper(kFloats, b, d);
  hn::StoreU(hn::InterleaveLower(kFloats, ac_low, bd_low), kFloats, to);
  hn::StoreU(hn::InterleaveUpper(kFloats, ac_low, bd_low), kFloats, to + to_stride);
  hn::StoreU(hn::InterleaveLower(kFloats, ac_high, bd_high), kFloats, to + 2 * to_stride);
  hn::StoreU(hn::InterleaveUpper(kFloats, ac_high, bd_high), kFloats, to + 3 * to_stride);
}

// e^x for x <= 0, to a relative 7e-6. It gives 0 rather than a slow subnormal number, and also
// for a NaN.
HWY_INLINE Vector exp_of_negative(Vector x) {
  return hn::FastExpMinusOrZero(kFloats, x);
}

HWY_INLINE Vector sigmoid(Vector x) {
  const Vector small = exp_of_negative(hn::Neg(hn::Abs(x)));
  return hn::IfThenElse(x < splat(0), small, splat(1)) / (splat(1) + small);
}

// The sum of exp_of_negative() values, or NaN if `witness` is. Without it, whether a NaN among the
// logits spoiled their softmax would depend on its lane, and on what the processor's maximum makes
// of it.
HWY_INLINE float total_unless_nan(Vector totals, float witness) {
  return std::isnan(witness) ? witness : sum_of(totals);
}

// Turns row[0 .. width) into its softmax.
HWY_INLINE void softmax(float* row, int64_t width) {
  Vector top = splat(kMinusInfinity);
  for_vectors(width,
              [&](auto at) { top = hn::Max(top, at.or_else(at.load(row), kMinusInfinity)); });
  top = hn::MaxOfLanes(kFloats, top);
  Vector total = splat(0);
  for_vectors(width, [&](auto at) {
    const Vector weight = at.or_else(exp_of_negative(at.load(row) - top), 0);
    at.store(weight, row);
    total = total + weight;
  });
  const Vector inverse = splat(1 / sum_of(total));
  for_vectors(width, [&](auto at) { at.store(at.load(row) * inverse, row); });
}

inline constexpr hn::ScalableTag<uint32_t> kWords;
using Words = hn::Vec<decltype(kWords)>;

// Dropout by channel_bits() of dropout_bits.h. `x` is the low half of each lane's row key plus its
// channel, and `high` is the key's other half.
HWY_INLINE Vector drop_lanes(const Dropout& dropout, Vector value, Words x, Words high) {
  x = ((x ^ hn::ShiftRight<16>(x)) * hn::Set(kWords, kChannelMultiplier1)) ^ high;
  x = (x ^ hn::ShiftRight<15>(x)) * hn::Set(kWords, kChannelMultiplier2);
  const auto dropped = hn::RebindMask(kFloats, x < hn::Set(kWords, dropout.threshold));
  return hn::IfThenZeroElse(dropped, value * splat(dropout.scale));
}

// The dropout of one token, a vector of channels at a time.
class RowDropout {
 public:
  RowDropout(const Dropout& dropout, int64_t row)
      : dropout_(dropout), key_(dropout.rng_state != nullptr ? row_key(dropout, row) : 0) {}

  Vector operator()(Vector value, int64_t column) const {
    if (dropout_.rng_state == nullptr) return value;
    return drop_lanes(dropout_, value,
                      hn::Set(kWords, static_cast<uint32_t>(key_ + column)) + hn::Iota(kWords, 0),
                      hn::Set(kWords, static_cast<uint32_t>(key_ >> 32)));
  }

 private:
  Dropout dropout_;
  uint64_t key_;
};

// total += each of `parts` rows that lie `stride` apart, in order. A null total is passed over.
HWY_INLINE void add_partial_sums(const float* partial, int64_t parts, int64_t stride, int64_t width,
                                 float* total) {
  for (int64_t part = 0; total != nullptr && part < parts; ++part) {
    for_vectors(width, [&](auto at) { at.add(at.load(partial + part * stride), total); });
  }
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
