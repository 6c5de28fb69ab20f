// The sum over the tokens that is a bias's gradient.
namespace attend::kernels::cpu::HWY_NAMESPACE {

inline void column_sums(const ColumnSums& op) {
  const int64_t width = op.shape.width;
  const int64_t parts = parallel_for(op.shape.rows, width, [&](Range rows, int64_t part) {
    float* sums = op.scratch.data + part * width;
    std::fill_n(sums, width, 0);
    const float* first = static_cast<const float*>(op.values) + rows.begin * op.stride;
    add_partial_sums(first, rows.size(), op.stride, width, sums);
  });
  add_partial_sums(op.scratch.data, parts, width, width, op.total);
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
