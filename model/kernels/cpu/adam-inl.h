// Adam, and the gradient's norm that goes before it.
namespace attend::kernels::cpu::HWY_NAMESPACE {

// Sums short blocks in fp32 and the blocks in fp64, which keeps seven digits over billions.
inline void sum_of_squares(const SumOfSquares& op) {
  float* values = op.values;
  const float unscale = op.loss_scale != nullptr ? 1 / *op.loss_scale : 1;
  const int64_t size = op.size;
  constexpr int64_t kBlock = 1024;
  std::vector<double> totals(thread_count());
  parallel_for(ceil_div(size, kBlock), kBlock, [&](Range blocks, int64_t part) {
    double total = 0;
    for (int64_t block = blocks.begin; block < blocks.end; ++block) {
      Vector squares = splat(0);
      for_vectors(Range{block * kBlock, std::min((block + 1) * kBlock, size)}, [&](auto at) {
        if (unscale != 1) at.store(at.load(values) * splat(unscale), values);
        squares = hn::MulAdd(at.load(values), at.load(values), squares);
      });
      total += sum_of(squares);
    }
    totals[part] = total;
  });
  *op.total += std::accumulate(totals.begin(), totals.end(), 0.0);
}

inline float clip_factor_of(const Adam& op) {
  return 1 / std::max(op.clip_norm > 0 ? *op.norm / op.clip_norm : 1, 1.0);
}

inline float ema_rate_of(const Adam& op) {
  return std::max<float>(1.0 / *op.steps, op.min_ema_rate);
}

// Decays the weights, takes `step_size` times `direction` from them, and averages them.
template <class At>
HWY_INLINE void move_weights(const Adam& op, At at, Vector direction, float step_size,
                             float ema_rate) {
  const Vector weight =
      hn::NegMulAdd(direction, splat(step_size), at.load(op.weights) * splat(op.weight_factor));
  at.store(weight, op.weights);
  if (op.moving_average == nullptr) return;
  at.add((weight - at.load(op.moving_average)) * splat(ema_rate), op.moving_average);
}

inline void adam(const Adam& arguments) {
  if (!std::isfinite(*arguments.norm)) {
    std::fill_n(arguments.gradients, arguments.size, 0);
    return;
  }
  const auto steps = static_cast<double>(*arguments.steps);
  const float step_size = arguments.learning_rate / (1 - std::pow(arguments.beta1, steps));
  const float unbias = 1 / std::sqrt(1 - std::pow(arguments.beta2, steps));
  const float gradient_factor = clip_factor_of(arguments) * arguments.gradient_scale;
  const float ema_rate = ema_rate_of(arguments);
  parallel_for(arguments.size, 1, [&](Range range, int64_t /*part*/) {
    const Adam op = arguments;  // a local copy, which the stores below cannot alias
    for_vectors(range, [&](auto at) {
      const Vector g = at.load(op.gradients) * splat(gradient_factor);
      const Vector m = at.load(op.first_moments) * splat(op.beta1) + g * splat(1 - op.beta1);
      const Vector v = at.load(op.second_moments) * splat(op.beta2) + g * g * splat(1 - op.beta2);
      const Vector direction = m / hn::MulAdd(hn::Sqrt(v), splat(unbias), splat(op.epsilon));
      at.store(splat(0), op.gradients);
      at.store(m, op.first_moments);
      at.store(v, op.second_moments);
      move_weights(op, at, direction, step_size, ema_rate);
    });
  });
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
