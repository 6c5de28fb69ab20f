// The normalization of attention's heads.
namespace attend::kernels::cpu::HWY_NAMESPACE {

// Calls body(the head's offset in the matrix, its scale).
template <class Body>
HWY_INLINE void for_heads(const HeadNorm& op, Body body) {
  parallel_for(op.shape.rows, op.heads * op.head_size, [&](Range rows, int64_t /*part*/) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      for (int64_t head = 0; head < op.heads; ++head) {
        body(row * op.shape.width + head * op.head_size, op.scales[row * op.heads + head]);
      }
    }
  });
}

HWY_INLINE float mean_product(const float* a, const float* b, int64_t size) {
  Vector sum = splat(0);
  for_vectors(size, [&](auto at) { sum = hn::MulAdd(at.load(a), at.load(b), sum); });
  return sum_of(sum) / static_cast<float>(size);
}

inline void head_norm_forward(const HeadNorm& op) {
  for_heads(op, [&](int64_t offset, float& scale) {
    float* x = static_cast<float*>(op.values) + offset;
    scale = 1 / std::sqrt(mean_product(x, x, op.head_size) + kNormEpsilon);
    const Vector factor = splat(scale);
    for_vectors(op.head_size, [&](auto at) { at.store(at.load(x) * factor, x); });
  });
}

inline void head_norm_backward(const HeadNorm& op) {
  for_heads(op, [&](int64_t offset, float scale) {
    const float* y = static_cast<const float*>(op.values) + offset;
    float* gradient = static_cast<float*>(op.gradient) + offset;
    const Vector along_y = splat(mean_product(gradient, y, op.head_size));
    for_vectors(op.head_size, [&](auto at) {
      at.store(hn::NegMulAdd(at.load(y), along_y, at.load(gradient)) * splat(scale), gradient);
    });
  });
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
