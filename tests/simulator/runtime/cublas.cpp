// The calls of cuBLAS and cuBLASLt by which LibTorch multiplies matrices.

#include <cublasLt.h>
#include <cublas_v2.h>

#include <cstring>

#include "tests/simulator/runtime/gemm.h"
#include "tests/simulator/runtime/graphs.h"
#include "tests/simulator/runtime/memory.h"

using namespace simulator;

struct cublasContext {  // NOLINT(readability-identifier-naming): cuBLAS's name
  cudaStream_t stream = nullptr;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
};

namespace {

struct Operation {
  cublasComputeType_t compute;
  int32_t transpose_a = CUBLAS_OP_N;
  int32_t transpose_b = CUBLAS_OP_N;
  uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void* bias = nullptr;
  const void* relu_mask = nullptr;  // a bit for each element of the result
  int64_t relu_mask_leading = 0;
};

struct Layout {
  cudaDataType type;
  int64_t rows, columns, leading;
};

template <class Ours, class Handle>
Ours& behind(Handle handle) {
  return *reinterpret_cast<Ours*>(handle);
}

template <class T>
cublasStatus_t set(T& field, const void* value, size_t bytes) {
  require(bytes == sizeof(T), "an attribute of cuBLASLt was given {} bytes for {}", bytes,
          sizeof(T));
  std::memcpy(static_cast<void*>(&field), value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

double scalar(const void* value, cublasComputeType_t compute) {
  return compute == CUBLAS_COMPUTE_64F ? *static_cast<const double*>(value)
                                       : *static_cast<const float*>(value);
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  const Lock lock = lock_state();
  forbid_while_capturing("cublasCreate");  // it allocates
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t /*handle*/, void* /*memory*/, size_t /*bytes*/) {
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  handle->math = mode;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  *mode = handle->math;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa,
                                          cublasOperation_t transb, int m, int n, int k,
                                          const void* alpha, const void* a, cudaDataType a_type,
                                          int lda, long long a_stride, const void* b,
                                          cudaDataType b_type, int ldb, long long b_stride,
                                          const void* beta, void* c, cudaDataType c_type, int ldc,
                                          long long c_stride, int batch,
                                          cublasComputeType_t compute, cublasGemmAlgo_t /*algo*/) {
  if (const Lock lock = lock_state(); has_no_room_to_load_kernel("no-memory-in-cublas")) {
    return CUBLAS_STATUS_ALLOC_FAILED;
  }
  const GemmMatrix result{c, c_type, ldc, c_stride};
  submit_gemm(handle->stream,
              {m, n, k, scalar(alpha, compute), scalar(beta, compute),
               GemmMatrix{a, a_type, lda, a_stride, transa != CUBLAS_OP_N},
               GemmMatrix{b, b_type, ldb, b_stride, transb != CUBLAS_OP_N}, result, result, batch,
               a_type == CUDA_R_32F && handle->math == CUBLAS_TF32_TENSOR_OP_MATH,
               (handle->math & CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) == 0});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa,
                            cublasOperation_t transb, int m, int n, int k, const void* alpha,
                            const void* a, cudaDataType a_type, int lda, const void* b,
                            cudaDataType b_type, int ldb, const void* beta, void* c,
                            cudaDataType c_type, int ldc, cublasComputeType_t compute,
                            cublasGemmAlgo_t algo) {
  return cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, a, a_type, lda, 0, b,
                                    b_type, ldb, 0, beta, c, c_type, ldc, 0, 1, compute, algo);
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t transa,
                                         cublasOperation_t transb, int m, int n, int k,
                                         const float* alpha, const float* a, int lda,
                                         long long a_stride, const float* b, int ldb,
                                         long long b_stride, const float* beta, float* c, int ldc,
                                         long long c_stride, int batch) {
  return cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, a, CUDA_R_32F, lda,
                                    a_stride, b, CUDA_R_32F, ldb, b_stride, beta, c, CUDA_R_32F,
                                    ldc, c_stride, batch, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t transa,
                           cublasOperation_t transb, int m, int n, int k, const float* alpha,
                           const float* a, int lda, const float* b, int ldb, const float* beta,
                           float* c, int ldc) {
  return cublasSgemmStridedBatched(handle, transa, transb, m, n, k, alpha, a, lda, 0, b, ldb, 0,
                                   beta, c, ldc, 0, 1);
}

cublasStatus_t cublasDgemm(cublasHandle_t handle, cublasOperation_t transa,
                           cublasOperation_t transb, int m, int n, int k, const double* alpha,
                           const double* a, int lda, const double* b, int ldb, const double* beta,
                           double* c, int ldc) {
  return cublasGemmEx(handle, transa, transb, m, n, k, alpha, a, CUDA_R_64F, lda, b, CUDA_R_64F,
                      ldb, beta, c, CUDA_R_64F, ldc, CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT);
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  *handle = nullptr;  // nothing reads it
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* handle, cublasComputeType_t compute,
                                        cudaDataType_t /*scale*/) {
  *handle = reinterpret_cast<cublasLtMatmulDesc_t>(new Operation{compute});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t handle) {
  delete &behind<Operation>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t handle,
                                              cublasLtMatmulDescAttributes_t attr, const void* buf,
                                              size_t bytes) {
  auto& operation = behind<Operation>(handle);
  if (attr == CUBLASLT_MATMUL_DESC_TRANSA) return set(operation.transpose_a, buf, bytes);
  if (attr == CUBLASLT_MATMUL_DESC_TRANSB) return set(operation.transpose_b, buf, bytes);
  if (attr == CUBLASLT_MATMUL_DESC_EPILOGUE) return set(operation.epilogue, buf, bytes);
  if (attr == CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER)
    return set(operation.relu_mask, buf, bytes);
  if (attr == CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD)
    return set(operation.relu_mask_leading, buf, bytes);
  require(attr == CUBLASLT_MATMUL_DESC_BIAS_POINTER, "attribute {} of a GEMM is not simulated",
          static_cast<int>(attr));
  return set(operation.bias, buf, bytes);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* handle, cudaDataType type,
                                          uint64_t rows, uint64_t cols, int64_t ld) {
  *handle = reinterpret_cast<cublasLtMatrixLayout_t>(
      new Layout{type, static_cast<int64_t>(rows), static_cast<int64_t>(cols), ld});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t handle) {
  delete &behind<Layout>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

// Preferences bear only on the choice of an algorithm.

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* pref) {
  *pref = new cublasLtMatmulPreferenceOpaque_t;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t pref) {
  delete pref;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t /*pref*/,
                                                    cublasLtMatmulPreferenceAttributes_t /*attr*/,
                                                    const void* /*buf*/, size_t /*bytes*/) {
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t /*operation*/, cublasLtMatrixLayout_t a,
    cublasLtMatrixLayout_t /*b*/, cublasLtMatrixLayout_t /*c*/, cublasLtMatrixLayout_t /*d*/,
    cublasLtMatmulPreference_t /*preference*/, int /*requested*/,
    cublasLtMatmulHeuristicResult_t results[], int* found) {
  results[0] = {};
  const cudaDataType type = behind<Layout>(a).type;
  const int needed = type == CUDA_R_8F_E4M3 ? 89 : type == CUDA_R_16BF ? 80 : 0;
  *found = machine().capability >= needed ? 1 : 0;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t description,
                              const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                              const void* b, cublasLtMatrixLayout_t b_layout, const void* beta,
                              const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                              cublasLtMatrixLayout_t d_layout, const cublasLtMatmulAlgo_t* /*algo*/,
                              void* /*workspace*/, size_t /*bytes*/, cudaStream_t stream) {
  const auto& [compute, transpose_a, transpose_b, epilogue, bias, relu_mask, mask_leading] =
      behind<Operation>(description);
  if (epilogue == CUBLASLT_EPILOGUE_RELU_AUX_BIAS || epilogue == CUBLASLT_EPILOGUE_DRELU_BGRAD) {
    const Layout& result = behind<Layout>(d_layout);
    const Lock lock = lock_state();
    require(!machine().computes, "epilogue {} is not computed", epilogue);
    require(mask_leading % 128 == 0 && mask_leading >= result.rows,
            "a ReLU's mask has columns of {} bits", mask_leading);
    require_on_device(relu_mask, mask_leading * result.columns / 8, "a ReLU's mask");
  } else {
    require(epilogue == CUBLASLT_EPILOGUE_DEFAULT || epilogue == CUBLASLT_EPILOGUE_BIAS ||
                epilogue == CUBLASLT_EPILOGUE_RELU_BIAS,
            "epilogue {} is not simulated", epilogue);
  }
  const auto matrix = [](const void* data, cublasLtMatrixLayout_t handle, int32_t transpose) {
    const auto& layout = behind<Layout>(handle);
    return GemmMatrix{data, layout.type, layout.leading, 0, transpose != CUBLAS_OP_N};
  };
  const auto& first = behind<Layout>(a_layout);
  submit_gemm(stream, {.m = behind<Layout>(d_layout).rows,
                       .n = behind<Layout>(d_layout).columns,
                       .k = transpose_a == CUBLAS_OP_N ? first.columns : first.rows,
                       .alpha = scalar(alpha, compute),
                       .beta = scalar(beta, compute),
                       .a = matrix(a, a_layout, transpose_a),
                       .b = matrix(b, b_layout, transpose_b),
                       .c = matrix(c, c_layout, CUBLAS_OP_N),
                       .d = matrix(d, d_layout, CUBLAS_OP_N),
                       .tf32 = compute == CUBLAS_COMPUTE_32F_FAST_TF32,
                       .bias = epilogue == CUBLASLT_EPILOGUE_DEFAULT ? nullptr : bias,
                       .relu = epilogue == CUBLASLT_EPILOGUE_RELU_BIAS});
  return CUBLAS_STATUS_SUCCESS;
}
