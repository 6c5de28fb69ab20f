// The normalization of attention's heads. All sums of a row come before any of its stores. A head
// is only a vector or two, so head by head the processor would wait for each sum and square root.
namespace attend::kernels::cpu::HWY_NAMESPACE {

// means[head] = the mean of a * b over that head of one row.
HWY_INLINE void mean_products(const HeadNorm& op, const float* a, const float* b, float* means) {
  const int64_t size = op.head_size;
  const float inverse_size = 1.0F / static_cast<float>(size);
  for (int64_t head = 0; head < op.heads; ++head, a += size, b += size) {
    Vector sum = splat(0);
    for_vectors(size, [&](auto at) { sum = hn::MulAdd(at.load(a), at.load(b), sum); });
    means[head] = sum_of(sum) * inverse_size;
  }
}

inline void head_norm_forward(const HeadNorm& op) {
  parallel_for(op.shape.rows, op.heads * op.head_size, [&](Range rows, int64_t /*part*/) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      float* x = row_of(op.values, op.shape, row);
      float* scales = op.scales + row * op.heads;
      mean_products(op, x, x, scales);
      for (int64_t head = 0; head < op.heads; ++head, x += op.head_size) {
        scales[head] = 1 / std::sqrt(scales[head] + kNormEpsilon);
        const Vector scale = splat(scales[head]);
        for_vectors(op.head_size, [&](auto at) { at.store(at.load(x) * scale, x); });
      }
    }
  });
}

inline void head_norm_backward(const HeadNorm& op) {
  parallel_for(op.shape.rows, op.heads * op.head_size, [&](Range rows, int64_t /*part*/) {
    std::vector<float> means(op.heads);
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const float* y = row_of(op.values, op.shape, row);
      float* gradient = row_of(op.gradient, op.shape, row);
      mean_products(op, gradient, y, means.data());
      for (int64_t head = 0; head < op.heads; ++head, y += op.head_size, gradient += op.head_size) {
        const Vector along_y = splat(means[head]), scale = splat(op.scales[row * op.heads + head]);
        for_vectors(op.head_size, [&](auto at) {
          at.store(hn::NegMulAdd(at.load(y), along_y, at.load(gradient)) * scale, gradient);
        });
      }
    }
  });
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
