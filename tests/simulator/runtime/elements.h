#pragma once

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>
#include <library_types.h>

#include "tests/simulator/runtime/machine.h"

namespace simulator {

// Calls body(T()) with the type of these elements.
template <class Body>
auto with_element(cudaDataType type, Body body) {
  if (type == CUDA_R_16BF) return body(c10::BFloat16());
  if (type == CUDA_R_16F) return body(c10::Half());
  if (type == CUDA_R_32F) return body(0.0F);
  require(type == CUDA_R_64F, "type {} is not simulated", static_cast<int>(type));
  return body(0.0);
}

inline int64_t size_of(cudaDataType type) {
  if (type == CUDA_R_8F_E4M3) return 1;  // for bench/gpu_gemms.cpp, whose GEMMs are never computed
  return with_element(type, [](auto zero) -> int64_t { return sizeof(zero); });
}

}  // namespace simulator
