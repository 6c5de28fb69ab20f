// Attention of a single query in one head, as in each step of a search.
namespace attend::kernels::cpu::HWY_NAMESPACE {

// Query, keys, values and output begin at this head's first channel. `row_at(i)` is the row of the
// i-th of the `length` keys. `weights` has room for those, rounded up to whole vectors.
template <class RowAt>
HWY_INLINE void attend_with_one_query(const Heads& heads, const float* query, HeadRows keys,
                                      HeadRows values, int64_t length, RowAt row_at, float* weights,
                                      float* output) {
  const float scale = 1 / std::sqrt(static_cast<float>(heads.key_size));
  for (int64_t i = 0; i < length; ++i) {
    const float* key = from(keys, row_at(i)).data;
    Vector products = splat(0);
    for_vectors(heads.key_size,
                [&](auto at) { products = hn::MulAdd(at.load(query), at.load(key), products); });
    weights[i] = sum_of(products) * scale;
  }
  std::fill(weights + length, weights + round_up(length, kLanes), kMinusInfinity);
  softmax(weights, round_up(length, kLanes));
  for_vectors(heads.value_size, [&](auto at) {
    Vector sum = splat(0);
    for (int64_t i = 0; i < length; ++i)
      sum = hn::MulAdd(splat(weights[i]), at.load(from(values, row_at(i)).data), sum);
    at.store(sum, output);
  });
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
