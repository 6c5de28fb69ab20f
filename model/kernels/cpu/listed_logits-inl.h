// The output projection for a shortlist. Each row has a list of its own, so this is no GEMM.
namespace attend::kernels::cpu::HWY_NAMESPACE {

inline void listed_logits(const ListedLogits& op) {
  constexpr int64_t kAtOnce = 4;  // tokens, whose sums hide each other's latency
  parallel_for(op.shape.rows, op.longest_list * op.d_model, [&](Range rows, int64_t /*part*/) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const float* hidden = op.hidden + row * op.d_model;
      const int64_t* list = op.lists + op.sentences[row] * op.longest_list;
      const int64_t last =
          std::lower_bound(list, list + op.longest_list, list[op.longest_list - 1]) - list;
      float* logits = row_of(op.logits, op.shape, row);
      for_vectors(op.shape.width, [&](auto at) { at.store(splat(kUnlistedLogit), logits); });
      for (int64_t first = 0; first <= last; first += kAtOnce) {
        std::array<int64_t, kAtOnce> tokens{};
        Vector sums[kAtOnce];
        for (int64_t i = 0; i < kAtOnce; ++i) {
          tokens[i] = list[std::min(first + i, last)];
          sums[i] = splat(0);
        }
        for_vectors(op.d_model, [&, table = op.table, width = op.d_model](auto at) {
          const Vector x = at.load(hidden);
          for (int64_t i = 0; i < kAtOnce; ++i)
            sums[i] = hn::MulAdd(x, at.load(table + tokens[i] * width), sums[i]);
        });
        for (int64_t i = 0; i < kAtOnce; ++i)
          logits[tokens[i]] = sum_of(sums[i]) + (op.bias != nullptr ? op.bias[tokens[i]] : 0);
      }
    }
  });
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
