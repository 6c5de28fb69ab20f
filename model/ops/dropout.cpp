#include "model/ops/dropout.h"

#include <ATen/ops/arange.h>

namespace attend::ops {
namespace {

using at::Tensor;

// ATen has no unsigned arithmetic. Signed int64 wraps alike; only its shift needs a mask.
Tensor shift_right(const Tensor& x, int bits) {
  return x.bitwise_right_shift(bits).bitwise_and(static_cast<int64_t>(~uint64_t{0} >> bits));
}

Tensor scramble(const Tensor& x, int shift, uint64_t multiplier) {
  return x.bitwise_xor(shift_right(x, shift)).mul(static_cast<int64_t>(multiplier));
}

Tensor low_half(const Tensor& x) {
  return x.bitwise_and(0xffffffffL);
}

}  // namespace

kernels::Dropout Dropout::for_kernel() const {
  if (!active()) return {};
  return {rng_state.const_data_ptr<int64_t>(), site, static_cast<uint32_t>(rate * 0x1p32),
          static_cast<float>(1 / (1 - rate))};
}

Tensor Dropout::operator()(const Tensor& x) const {
  if (!active()) return x;
  using namespace kernels;
  const Tensor rows = at::arange(x.size(0), rng_state.options()).unsqueeze(1);
  Tensor key = rows.add(rng_state.sum()).add(static_cast<int64_t>(site * kSiteStride));
  key = scramble(scramble(key, 30, kRowMultiplier1), 27, kRowMultiplier2);
  key = key.bitwise_xor(shift_right(key, 31));

  Tensor bits = low_half(key.add(at::arange(x.size(1), rng_state.options())));
  bits = low_half(scramble(bits, 16, kChannelMultiplier1)).bitwise_xor(shift_right(key, 32));
  bits = low_half(scramble(bits, 15, kChannelMultiplier2));
  const kernels::Dropout rule = for_kernel();
  return x.mul(rule.scale).masked_fill(bits.lt(static_cast<int64_t>(rule.threshold)), 0);
}

}  // namespace attend::ops
