// Label-smoothed cross-entropy, and its gradient in place of the logits.
namespace attend::kernels::cpu::HWY_NAMESPACE {

// Calls body(counted). counted(at, x) is x times the multiplicities of the columns `at`.
template <class Body>
HWY_INLINE void with_multiplicities(const CrossEntropy& op, Body body) {
  if (op.multiplicities == nullptr) return body([](auto /*at*/, Vector x) HWY_ATTR { return x; });
  body([times = op.multiplicities](auto at, Vector x) HWY_ATTR { return x * at.load(times); });
}

template <class Counted>
HWY_INLINE void cross_entropy_row(const CrossEntropy& op, int32_t target, float* logits,
                                  float* losses, Counted counted) {
  const int64_t columns = op.columns();
  const float right_share = 1 - op.smoothing;
  const float wrong_share = op.smoothing / (op.classes - 1);

  Vector tops = splat(kMinusInfinity);
  Vector logit_sums = splat(0);
  for_vectors(columns, [&](auto at) {
    tops = hn::Max(tops, at.or_else(at.load(logits), kMinusInfinity));
    logit_sums = logit_sums + counted(at, at.load(logits));
  });
  const float top = hn::ReduceMax(kFloats, tops);
  const float right_logit = logits[target];

  Vector totals = splat(0);
  for_vectors(columns, [&](auto at) {
    const Vector weight = at.or_else(exp_of_negative(at.load(logits) - splat(top)), 0);
    at.store(weight, logits);
    totals = totals + counted(at, weight);
  });
  const float total = total_unless_nan(totals, sum_of(logit_sums));
  const float log_total = top + std::log(total);
  // The shares add up to 1, so the loss is log_total less their mean of the logits.
  losses[0] =
      log_total - right_share * right_logit - wrong_share * (sum_of(logit_sums) - right_logit);
  losses[1] = log_total - right_logit;

  const float scale = op.loss_scale != nullptr ? *op.loss_scale : 1;
  const Vector inverse = splat(scale / total);
  for_vectors(columns, [&](auto at) {
    at.store(counted(at, hn::MulSub(at.load(logits), inverse, splat(scale * wrong_share))), logits);
  });
  logits[target] += scale * (wrong_share - right_share);
}

inline void cross_entropy(const CrossEntropy& op) {
  parallel_for(op.shape.rows, op.columns(), [&](Range rows, int64_t /*part*/) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      float* logits = row_of(op.logits, op.shape, row);
      float* losses = op.losses + 2 * row;
      const bool counts = op.targets[row] >= 0;
      if (counts) {
        with_multiplicities(op, [&](auto counted) {
          cross_entropy_row(op, op.targets[row], logits, losses, counted);
        });
      } else {
        std::fill_n(losses, 2, 0);
      }
      std::fill(logits + (counts ? op.columns() : 0), logits + op.shape.width, 0);
    }
  });
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
