// Cross-entropy with the KL divergence from a second pass, and both gradients in place of the
// logits. With d = logits - other logits, log p - log q is d less a constant. So the divergence
// needs only the mean of d under p, and its gradient is p (d - that mean).
namespace attend::kernels::cpu::HWY_NAMESPACE {

template <class Counted>
HWY_INLINE void consistency_row(const Consistency& op, int32_t target, float* logits, float* other,
                                float* differences, float* losses, Counted counted) {
  const int64_t columns = op.columns();
  const float right_share = 1 - op.smoothing;
  const float wrong_share = op.smoothing / (op.classes - 1);

  Vector tops = splat(kMinusInfinity), other_tops = tops;
  Vector logit_sums = splat(0);
  for_vectors(columns, [&](auto at) {
    tops = hn::Max(tops, at.or_else(at.load(logits), kMinusInfinity));
    other_tops = hn::Max(other_tops, at.or_else(at.load(other), kMinusInfinity));
    logit_sums = logit_sums + counted(at, at.load(logits));
  });
  const float top = hn::ReduceMax(kFloats, tops);
  const float other_top = hn::ReduceMax(kFloats, other_tops);
  const float right_logit = logits[target];

  Vector totals = splat(0), other_totals = totals, weighted = totals;
  for_vectors(columns, [&](auto at) {
    const Vector x = at.load(logits) - splat(top);
    const Vector y = at.load(other) - splat(other_top);
    const Vector weight = counted(at, at.or_else(exp_of_negative(x), 0));
    const Vector other_weight = counted(at, at.or_else(exp_of_negative(y), 0));
    at.store(x - y, differences);
    at.store(weight, logits);
    at.store(other_weight, other);
    totals = totals + weight;
    other_totals = other_totals + other_weight;
    weighted = hn::MulAdd(weight, x - y, weighted);
  });
  const float total = total_unless_nan(totals, sum_of(weighted));
  const float other_total = total_unless_nan(other_totals, sum_of(weighted));
  const float mean_difference = sum_of(weighted) / total;
  const float log_total = top + std::log(total);
  losses[2] = mean_difference + std::log(other_total / total);
  losses[1] = log_total - right_logit;
  losses[0] = log_total - right_share * right_logit -
              wrong_share * (sum_of(logit_sums) - right_logit) + op.weight * losses[2];

  const Vector inverse = splat(1 / total), other_inverse = splat(1 / other_total);
  const float scale = op.loss_scale != nullptr ? *op.loss_scale : 1;
  const Vector weight = splat(scale * op.weight);
  const Vector offset = splat(scale * (1 - op.weight * mean_difference));
  for_vectors(columns, [&](auto at) {
    const Vector p = at.load(logits) * inverse;
    const Vector factor = hn::MulAdd(weight, at.load(differences), offset);
    at.store(hn::MulSub(p, factor, counted(at, splat(scale * wrong_share))), logits);
    at.store(weight * hn::MulSub(at.load(other), other_inverse, p), other);
  });
  logits[target] += scale * (wrong_share - right_share);
}

inline void consistency(const Consistency& op) {
  parallel_for(op.shape.rows, 2 * op.columns(), [&](Range rows, int64_t /*part*/) {
    const auto differences = hwy::AllocateAligned<float>(op.columns());
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      float* logits = row_of(op.logits, op.shape, row);
      float* other = row_of(op.other_logits, op.shape, row);
      float* losses = op.losses + 3 * row;
      const bool counts = op.targets[row] >= 0;
      if (counts) {
        with_multiplicities(op, [&](auto counted) {
          consistency_row(op, op.targets[row], logits, other, differences.get(), losses, counted);
        });
      } else {
        std::fill_n(losses, 3, 0);
      }
      for (float* gradient : {logits, other}) {
        std::fill(gradient + (counts ? op.columns() : 0), gradient + op.shape.width, 0);
      }
    }
  });
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
