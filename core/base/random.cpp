#include "core/base/random.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace attend {

uint64_t derive_key(std::string_view purpose, std::initializer_list<uint64_t> numbers) {
  uint64_t key = 0;
  for (const unsigned char letter : purpose) key = Random(key ^ letter).bits();
  for (const uint64_t number : numbers) key = Random(key ^ number).bits();
  return key;
}

double Random::normal() {  // Box-Muller
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

Permutation::Permutation(int64_t size, uint64_t key)
    : size_(size), key_(key), half_bits_(std::max<int>(2, (std::bit_width(size_) + 1) / 2)) {}

int64_t Permutation::operator[](int64_t index) const {
  constexpr int kRounds = 8;
  const uint64_t half_mask = (uint64_t{1} << half_bits_) - 1;
  uint64_t value = index;
  do {
    uint64_t left = value >> half_bits_;
    uint64_t right = value & half_mask;
    Random round_keys(key_);
    for (int round = 0; round < kRounds; ++round) {
      left ^= mix64(right ^ round_keys.bits()) & half_mask;
      std::swap(left, right);
    }
    value = (left << half_bits_) | right;
  } while (value >= size_);
  return static_cast<int64_t>(value);
}

}  // namespace attend
