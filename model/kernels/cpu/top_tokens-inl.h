// Log-softmax and top-k in two readings of the logits, which write nothing.
namespace attend::kernels::cpu::HWY_NAMESPACE {

// Few vectors hold anything above the last of the best so far. Of equals, the lower token leads.
HWY_INLINE void find_largest(const float* logits, int64_t classes, int64_t count, float* values,
                             int64_t* tokens) {
  int64_t found = 0;
  const auto offer = [&](int64_t token) {
    if (found == count && !(logits[token] > values[count - 1])) return;
    int64_t place = found < count ? found++ : count - 1;
    for (; place > 0 && values[place - 1] < logits[token]; --place) {
      values[place] = values[place - 1];
      tokens[place] = tokens[place - 1];
    }
    values[place] = logits[token];
    tokens[place] = token;
  };
  int64_t token = 0;
  while (token < count) offer(token++);
  for (; token + kLanes <= classes; token += kLanes) {
    if (hn::AllFalse(kFloats, Whole{token}.load(logits) > splat(values[count - 1]))) continue;
    for (int64_t lane = 0; lane < kLanes; ++lane) offer(token + lane);
  }
  while (token < classes) offer(token++);
}

inline void top_tokens(const TopTokens& op) {
  parallel_for(op.shape.rows, op.classes, [&](Range rows, int64_t /*part*/) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const float* logits = row_of(op.logits, op.shape, row);
      float* values = op.values + row * op.count;
      find_largest(logits, op.classes, op.count, values, op.tokens + row * op.count);
      const Vector top = splat(values[0]);
      Vector totals = splat(0);
      Vector nans = splat(0);  // which the fast exponential may lose
      for_vectors(op.classes, [&](auto at) {
        const Vector below = at.load(logits) - top;
        totals = totals + at.or_else(exp_of_negative(below), 0);
        nans = nans | hn::VecFromMask(kFloats, hn::IsNaN(below));
      });
      const float log_total = values[0] + std::log(sum_of(totals | nans));
      for (int64_t i = 0; i < op.count; ++i) values[i] -= log_total;
      op.extra_value[row] = logits[op.extra_token] - log_total;
    }
  });
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
