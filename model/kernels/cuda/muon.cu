// Muon's work on either side of the orthogonalization.

#include "model/kernels/cuda/optimizer.cuh"

namespace attend::kernels::cuda {
namespace {

template <class T, int N>
__global__ void __launch_bounds__(kThreads) muon_momentum_kernel(const Muon muon) {
  const Adam& op = muon.shared;
  const int64_t index = pack_index<N>();
  if (index >= op.size) return;
  const Floats<N> gradient = load<float, N>(op.gradients, index);
  store<float>(Floats<N>{}, op.gradients, index);
  Floats<N> direction{};
  if (isfinite(*op.norm)) {
    const float share = clipped_scale(op) * (1 - op.beta1);
    const auto decayed_plus_gradient = [&](const Floats<N>& m) {
      return each<N>([&](int i) { return op.beta1 * m[i] + share * gradient[i]; });
    };
    const Floats<N> momentum = decayed_plus_gradient(load<float, N>(op.first_moments, index));
    store<float>(momentum, op.first_moments, index);
    direction = decayed_plus_gradient(momentum);
  }
  store<T>(direction, muon.direction, index);
}

template <class T, int N>
__global__ void __launch_bounds__(kThreads) muon_update_kernel(const Muon muon) {
  const Adam& op = muon.shared;
  const int64_t index = pack_index<N>();
  if (index >= op.size || !isfinite(*op.norm)) return;
  const Floats<N> direction = load<T, N>(muon.direction, index);
  move_weights(op, index, load<float, N>(op.weights, index),
               each<N>([&](int i) { return op.learning_rate * direction[i]; }));
}

template <class Body>
void with_muon_packing(const Muon& op, Body body) {
  with_flat_packing(op.shared.weights, op.shared.first_moments, {1, op.shared.size, op.dtype},
                    body);
}

}  // namespace

void muon_momentum(const Muon& op) {
  with_muon_packing(op, [&]<class T, int N>(Packing<T, N>) {
    launch<muon_momentum_kernel<T, N>>(thread_a_pack<N>(op.shared.size), op);
  });
}

void muon_update(const Muon& op) {
  with_muon_packing(op, [&]<class T, int N>(Packing<T, N>) {
    launch<muon_update_kernel<T, N>>(thread_a_pack<N>(op.shared.size), op);
  });
}

}  // namespace attend::kernels::cuda
