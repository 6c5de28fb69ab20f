#pragma once

#include <cuda_runtime_api.h>
#include <library_types.h>

#include <cstdint>

namespace simulator {

// Column-major, as in all of BLAS.
struct GemmMatrix {
  const void* data;
  cudaDataType type;
  int64_t leading;
  int64_t batch_stride = 0;
  bool transposed = false;
};

// d[m, n] = relu(alpha a[m, k] b[k, n] + beta c + bias[m]), for each of a batch.
struct Gemm {
  int64_t m, n, k;
  double alpha, beta;
  GemmMatrix a, b, c, d;
  int64_t batch = 1;
  bool tf32 = false;
  bool may_sum_in_type_of_d = false;  // the parts of a long sum, if cuBLAS splits it
  const void* bias = nullptr;         // of the type of d
  bool relu = false;
};

void submit_gemm(cudaStream_t stream, const Gemm& gemm);

}  // namespace simulator
