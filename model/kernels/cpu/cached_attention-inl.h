// Attention of one new token over the cached keys and values of its own history.
namespace attend::kernels::cpu::HWY_NAMESPACE {

inline void cached_attention(const CachedAttention& op) {
  const int64_t cost = op.length * op.heads.count * op.heads.key_size;
  parallel_for(op.rows, cost, [&](Range rows, int64_t /*part*/) {
    std::vector<float> scratch(round_up(op.length, kLanes));
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const int32_t* history = op.history + row * op.history_stride;
      for (int64_t head = 0; head < op.heads.count; ++head) {
        const int64_t key = head * op.heads.key_size, value = head * op.heads.value_size;
        attend_with_one_query(
            op.heads, from(op.queries, row, key).data, from(op.keys, 0, key),
            from(op.values, 0, value), op.length, [history](int64_t i) { return history[i]; },
            scratch.data(), from(op.output, row, value).data);
      }
    }
  });
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
