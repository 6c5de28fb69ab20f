// Muon's work on either side of the orthogonalization.
namespace attend::kernels::cpu::HWY_NAMESPACE {

inline void muon_momentum(const Muon& arguments) {
  auto* const direction = static_cast<float*>(arguments.direction);
  if (!std::isfinite(*arguments.shared.norm)) {
    std::fill_n(arguments.shared.gradients, arguments.shared.size, 0);
    std::fill_n(direction, arguments.shared.size, 0);
    return;
  }
  parallel_for(arguments.shared.size, 1, [&](Range range, int64_t /*part*/) {
    const Adam op = arguments.shared;
    const Vector share = splat(clip_factor_of(op) * op.gradient_scale * (1 - op.beta1));
    for_vectors(range, [&](auto at) {
      const Vector g = at.load(op.gradients) * share;
      const Vector m = hn::MulAdd(at.load(op.first_moments), splat(op.beta1), g);
      at.store(splat(0), op.gradients);
      at.store(m, op.first_moments);
      at.store(hn::MulAdd(m, splat(op.beta1), g), direction);
    });
  });
}

inline void muon_update(const Muon& arguments) {
  if (!std::isfinite(*arguments.shared.norm)) return;
  const auto* const direction = static_cast<const float*>(arguments.direction);
  const float ema_rate = ema_rate_of(arguments.shared);
  parallel_for(arguments.shared.size, 1, [&](Range range, int64_t /*part*/) {
    const Adam op = arguments.shared;
    for_vectors(range, [&](auto at) {
      move_weights(op, at, at.load(direction), op.learning_rate, ema_rate);
    });
  });
}

}  // namespace attend::kernels::cpu::HWY_NAMESPACE
