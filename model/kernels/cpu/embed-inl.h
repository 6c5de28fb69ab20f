// Embedding + position + dropout.
namespace attend::kernels::cpu::HWY_NAMESPACE {

inline void embed_forward(const Embed& op) {
  parallel_for(op.shape.rows, op.shape.width, [&](Range rows, int64_t /*part*/) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const int32_t token = op.token_of(row);
      const float* embedding = row_of(op.table, op.shape, std::max(token, 0));
      const float* position = row_of(op.position_table, op.shape, op.positions[row]);
      const Vector scale = splat(token < 0 ? 0 : op.scale);
      const RowDropout dropout(op.dropout, row);
      float* output = row_of(op.output, op.shape, row);
      for_vectors(op.shape.width, [&](auto at) {
        at.store(dropout(hn::MulAdd(at.load(embedding), scale, at.load(position)), at.column),
                 output);
      });
    }
  });
}

// Tokens repeat, so threads take columns rather than rows, and never add to the same place.
inline void embed_backward(const Embed& op) {
  constexpr int64_t kBlock = kCacheLine;
  const int64_t width = op.shape.width;
  parallel_for(
      ceil_div(width, kBlock), op.shape.rows * kBlock, [&](Range blocks, int64_t /*part*/) {
        const Range columns{blocks.begin * kBlock, std::min(blocks.end * kBlock, width)};
        for (int64_t row = 0; row < op.shape.rows; ++row) {
          const int32_t token = op.token_of(row);
          float* embedding = token < 0 ? nullptr : row_of(op.table_gradient, op.shape, token);
          float* position = row_of(op.position_table_gradient, op.shape, op.positions[row]);
          const RowDropout dropout(op.dropout, row);
          const float* output_gradient = row_of(op.output_gradient, op.shape, row);
          for_vectors(columns, [&](auto at) {
            const Vector gradient = dropout(at.load(output_gradient), at.column);
            if (embedding != nullptr) at.add(gradient * splat(op.scale), embedding);
            if (position != nullptr) at.add(gradient, position);
          });
        }
      });
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
