// Bias + dropout + residual + LayerNorm. A row stays in the first-level cache between passes.
namespace attend::kernels::cpu::HWY_NAMESPACE {

HWY_INLINE void add_branch(const AddNorm& op, int64_t row) {
  const float* residual = row_of(op.residual, op.shape, row);
  const float* branch = row_of(op.branch, op.shape, row);
  const float* bias = op.bias;
  float* sum = row_of(op.sum, op.shape, row);
  const RowDropout dropout(op.dropout, row);
  for_vectors(op.shape.width, [&](auto at) {
    const Vector biased = bias != nullptr ? at.load(branch) + at.load(bias) : at.load(branch);
    at.store(at.load(residual) + dropout(biased, at.column), sum);
  });
}

HWY_INLINE void normalize(const AddNorm& op, int64_t row) {
  const int64_t width = op.shape.width;
  const float* sum = row_of(op.sum, op.shape, row);
  Vector total = splat(0);
  for_vectors(width, [&](auto at) { total = total + at.load(sum); });
  const float mean = sum_of(total) / width;
  Vector squares = splat(0);
  for_vectors(width, [&](auto at) {
    const Vector centered = at.or_else(at.load(sum) - splat(mean), 0);
    squares = hn::MulAdd(centered, centered, squares);
  });
  const float inverse_deviation = 1 / std::sqrt(sum_of(squares) / width + kNormEpsilon);
  op.statistics[2 * row] = mean;
  op.statistics[2 * row + 1] = inverse_deviation;

  float* output = row_of(op.output, op.shape, row);
  for_vectors(width, [&, gain = op.gain, shift = op.shift](auto at) {
    const Vector normal = (at.load(sum) - splat(mean)) * splat(inverse_deviation);
    at.store(hn::MulAdd(normal, at.load(gain), at.load(shift)), output);
  });
}

inline void add_norm_forward(const AddNorm& op) {
  parallel_for(op.shape.rows, op.shape.width, [&](Range rows, int64_t /*part*/) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      if (op.branch != nullptr) add_branch(op, row);
      if (op.gain != nullptr) normalize(op, row);
    }
  });
}

// With n the normalized row and g = output_gradient * gain:
// sum_gradient = (g - mean(g) - n * mean(g * n)) / deviation.
HWY_INLINE void normalize_backward(const AddNorm& op, int64_t row, float* gain_sum,
                                   float* shift_sum) {
  const int64_t width = op.shape.width;
  const float* sum = row_of(op.sum, op.shape, row);
  const float* output_gradient = row_of(op.output_gradient, op.shape, row);
  const float* gain = op.gain;
  const Vector mean = splat(op.statistics[2 * row]);
  const Vector inverse_deviation = splat(op.statistics[2 * row + 1]);
  Vector total_g = splat(0);
  Vector total_gn = splat(0);
  for_vectors(width, [&](auto at) {
    const Vector normal = (at.load(sum) - mean) * inverse_deviation;
    const Vector gradient = at.load(output_gradient);
    at.add(gradient * normal, gain_sum);
    at.add(gradient, shift_sum);
    const Vector g = gradient * at.load(gain);
    total_g = total_g + g;
    total_gn = hn::MulAdd(g, normal, total_gn);
  });
  const Vector mean_g = splat(sum_of(total_g) / width);
  const Vector mean_gn = splat(sum_of(total_gn) / width);
  float* sum_gradient = row_of(op.sum_gradient, op.shape, row);
  for_vectors(width, [&](auto at) {
    const Vector normal = (at.load(sum) - mean) * inverse_deviation;
    const Vector g = at.load(output_gradient) * at.load(gain);
    at.store((g - mean_g - normal * mean_gn) * inverse_deviation, sum_gradient);
  });
  if (const float* skipped = row_of(op.skip_gradient, op.shape, row)) {
    for_vectors(width, [&](auto at) { at.add(at.load(skipped), sum_gradient); });
  }
}

HWY_INLINE void add_branch_backward(const AddNorm& op, int64_t row, float* bias_sum) {
  const float* sum_gradient =
      row_of(op.gain != nullptr ? op.sum_gradient : op.output_gradient, op.shape, row);
  float* branch_gradient = row_of(op.branch_gradient, op.shape, row);
  const RowDropout dropout(op.dropout, row);
  for_vectors(op.shape.width, [&](auto at) {
    const Vector gradient = dropout(at.load(sum_gradient), at.column);
    at.store(gradient, branch_gradient);
    at.add(gradient, bias_sum);
  });
}

inline void add_norm_backward(const AddNorm& op) {
  const int64_t width = op.shape.width;
  const int64_t parts = parallel_for(op.shape.rows, width, [&](Range rows, int64_t part) {
    float* sums = op.scratch.data + part * 3 * width;  // of gain, shift and bias
    std::fill_n(sums, 3 * width, 0);
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      if (op.gain != nullptr) normalize_backward(op, row, sums, sums + width);
      if (op.branch_gradient != nullptr) add_branch_backward(op, row, sums + 2 * width);
    }
  });
  add_partial_sums(op.scratch.data, parts, 3 * width, width, op.gain_gradient);
  add_partial_sums(op.scratch.data + width, parts, 3 * width, width, op.shift_gradient);
  add_partial_sums(op.scratch.data + 2 * width, parts, 3 * width, width, op.bias_gradient);
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
