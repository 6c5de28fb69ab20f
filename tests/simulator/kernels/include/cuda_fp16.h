#pragma once

#include <c10/util/Half.h>

// For tests only, as cuda_bf16.h is.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's
struct __half : c10::Half {
  using Half::Half;
};

struct __half2 {
  __half x, y;
};

inline __half2 __floats2half2_rn(float low, float high) {
  return {low, high};
}

inline __half __ushort_as_half(unsigned short bits) {
  return {bits, c10::Half::from_bits()};
}

inline float __half2float(__half value) {
  return value;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
