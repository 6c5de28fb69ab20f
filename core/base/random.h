#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

// attend's own random numbers. The standard library's differ between implementations, and a run
// must go on where it stopped on any machine. Changing a bit here needs a new kRandomVersion.
namespace attend {

inline constexpr int kRandomVersion = 1;

// SplitMix64's finalizer: a bijection in which every input bit moves every output bit.
constexpr uint64_t mix64(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// Returns a seed for Random that is independent for each purpose ("shuffle", a tensor's name) and
// each list of numbers.
uint64_t derive_key(std::string_view purpose, std::initializer_list<uint64_t> numbers);

// The SplitMix64 sequence.
class Random {
 public:
  explicit Random(uint64_t key) : state_(key) {}

  uint64_t bits() { return mix64(state_ += 0x9e3779b97f4a7c15); }
  uint64_t below(uint64_t bound) { return bits() % bound; }
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }  // in [0, 1)
  double normal();                                                          // N(0, 1)

 private:
  uint64_t state_;
};

// A shuffle of 0..size-1 that takes no memory and can be entered anywhere: a Feistel network over
// the next power of four, applied again until the result is in range.
class Permutation {
 public:
  Permutation(int64_t size, uint64_t key);
  int64_t operator[](int64_t index) const;

 private:
  uint64_t size_;
  uint64_t key_;
  int half_bits_;
};

}  // namespace attend
