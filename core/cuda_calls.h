#pragma once

#include <cuda_runtime_api.h>

// For code that calls the CUDA runtime itself, beside LibTorch.
namespace attend {

// Throws an Error unless `result` is cudaSuccess.
void check_cuda(cudaError_t result);

// The stream on which LibTorch queues this thread's work.
cudaStream_t current_cuda_stream();

}  // namespace attend
