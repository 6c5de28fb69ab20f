// The recurrence of an SSRU. A thread takes whole sentences, and walks each a row at a time.
namespace attend::kernels::cpu::HWY_NAMESPACE {

// Calls body(sentence, rows) for each sentence.
template <class Body>
HWY_INLINE void for_sentences(const Ssru& op, Body body) {
  const int64_t cost = 4 * op.shape.rows * op.shape.width / std::max<int64_t>(op.sentences, 1);
  parallel_for(op.sentences, cost, [&](Range sentences, int64_t /*part*/) {
    for (int64_t i = sentences.begin; i < sentences.end; ++i)
      body(i, Range{op.first_row(i), op.first_row(i + 1)});
  });
}

inline void ssru_forward(const Ssru& op) {
  const int64_t width = op.shape.width;
  for_sentences(op, [&](int64_t sentence, Range rows) {
    const float* earlier = row_of(op.earlier_cells, op.shape, sentence);
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const float* input = row_of(op.input, op.shape, 2 * row);
      float* cell = row_of(op.cells, op.shape, row);
      float* output = row_of(op.output, op.shape, row);
      for_vectors(width, [&, bias = op.forget_bias](auto at) {
        const Vector x = at.load(input);
        const Vector before = earlier != nullptr ? at.load(earlier) : splat(0);
        const Vector now =
            hn::MulAdd(sigmoid(at.load(input + width) + at.load(bias)), before - x, x);
        at.store(now, cell);
        at.store(hn::IfThenZeroElse(now < splat(0), now), output);  // keeps a NaN
      });
      earlier = cell;
    }
  });
}

inline void ssru_backward(const Ssru& op) {
  const int64_t width = op.shape.width;
  for_sentences(op, [&](int64_t /*sentence*/, Range rows) {
    std::vector<float> from_later(width);  // the gradient that a cell gets from the next one
    for (int64_t row = rows.end - 1; row >= rows.begin; --row) {
      const float* input = row_of(op.input, op.shape, 2 * row);
      const float* cell = row_of(op.cells, op.shape, row);
      const float* output_gradient = row_of(op.output_gradient, op.shape, row);
      float* input_gradient = row_of(op.input_gradient, op.shape, 2 * row);
      for_vectors(width, [&, bias = op.forget_bias, carried = from_later.data()](auto at) {
        const Vector forget = sigmoid(at.load(input + width) + at.load(bias));
        const Vector before = row > rows.begin ? at.load(cell - width) : splat(0);
        const Vector of_cell = at.load(carried) + hn::IfThenElseZero(at.load(cell) > splat(0),
                                                                     at.load(output_gradient));
        const Vector of_x = of_cell * (splat(1) - forget);
        at.store(of_x, input_gradient);
        at.store(of_x * forget * (before - at.load(input)), input_gradient + width);
        at.store(of_cell * forget, carried);
      });
    }
  });
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
