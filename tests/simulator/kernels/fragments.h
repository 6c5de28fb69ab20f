#pragma once

#include <array>
#include <cstdint>

// What mma.m16n8k16 and movmatrix give one lane, from the registers of all 32. A kernel and
// this file could share a mistake, so fragments_test.cpp holds it against CuTe's layouts.
namespace simulator {

struct Operands {
  std::array<uint32_t, 4> a;
  std::array<uint32_t, 2> b;
};

// The bits of element `k` of a row, which is spread over the words of four lanes.
inline uint32_t half_of(uint32_t word, unsigned k) {
  return k % 2 == 0 ? word & 0xffff : word >> 16;
}

// T is LibTorch's BFloat16 or Half, or derives from one.
template <class T>
void multiply_add(unsigned lane, const Operands* all, float (&c)[4]) {
  const auto value = [](uint32_t word, unsigned k) {
    return static_cast<float>(T(half_of(word, k), T::from_bits()));
  };
  for (unsigned i = 0; i < 4; ++i) {
    const unsigned m = lane / 4 + 8 * (i / 2);
    const unsigned n = 2 * (lane % 4) + i % 2;
    for (unsigned k = 0; k < 16; ++k) {
      c[i] += value(all[4 * (m % 8) + k % 8 / 2].a[m / 8 + 2 * (k / 8)], k) *
              value(all[4 * n + k % 8 / 2].b[k / 8], k);
    }
  }
}

inline uint32_t transposed(unsigned lane, const uint32_t* all) {
  const unsigned column = lane / 4;  // of the source
  const unsigned row = 2 * (lane % 4);
  return half_of(all[4 * row + column / 2], column) |
         half_of(all[4 * (row + 1) + column / 2], column) << 16;
}

}  // namespace simulator
