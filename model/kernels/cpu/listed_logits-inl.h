// The output projection for a shortlist. Each row has a list of its own, so this is no GEMM.
namespace attend::kernels::cpu::HWY_NAMESPACE {

inline void listed_logits(const ListedLogits& op) {
  constexpr int64_t kAtOnce = 8;  // tokens, whose rows then come from the cache side by side
  const int64_t width = op.shape.width;
  parallel_for(op.shape.rows, width * op.d_model, [&](Range rows, int64_t /*part*/) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const float* hidden = op.hidden + row * op.d_model;
      const int64_t* list = op.lists + op.sentences[row] * width;
      const int64_t count =
          std::partition_point(list, list + width, [](int64_t token) { return token >= 0; }) - list;
      float* logits = row_of(op.logits, op.shape, row);
      for (int64_t first = 0; first < count; first += kAtOnce) {
        const float* embeddings[kAtOnce];
        Vector sums[kAtOnce];
        for (int64_t i = 0; i < kAtOnce; ++i) {
          embeddings[i] = op.table + list[std::min(first + i, count - 1)] * op.d_model;
          sums[i] = splat(0);
        }
        for_vectors(op.d_model, [&](auto at) {
          const Vector x = at.load(hidden);
          for (int64_t i = 0; i < kAtOnce; ++i)
            sums[i] = hn::MulAdd(x, at.load(embeddings[i]), sums[i]);
        });
        for (int64_t i = 0; i < kAtOnce; ++i) {
          if (first + i < count) logits[first + i] = sum_of(sums[i]);
        }
      }
      for (int64_t i = 0; op.bias != nullptr && i < count; ++i) logits[i] += op.bias[list[i]];
      std::fill(logits + count, logits + width, kNoLogit);
    }
  });
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
