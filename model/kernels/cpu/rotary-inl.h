// Rotary positions.
namespace attend::kernels::cpu::HWY_NAMESPACE {

inline void rotary(const Rotary& op) {
  parallel_for(op.shape.rows, op.heads * op.head_size, [&](Range rows, int64_t /*part*/) {
    const Vector signs = hn::OddEven(splat(op.sign), splat(-op.sign));
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      for_vectors(op.head_size, [&](auto at) {
        const Vector angles = at.load(op.sinusoids + op.positions[row] * op.head_size);
        const Vector sines = hn::DupEven(angles) * signs;
        const Vector cosines = hn::DupOdd(angles);
        float* head = row_of(op.values, op.shape, row);
        for (int64_t i = 0; i < op.heads; ++i, head += op.head_size) {
          const Vector x = at.load(head);
          at.store(hn::MulAdd(x, cosines, hn::Reverse2(kFloats, x) * sines), head);
        }
      });
    }
  });
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
