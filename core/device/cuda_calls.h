#pragma once

#include <cuda_runtime_api.h>

#include <string>

// For code that calls the CUDA runtime itself, beside LibTorch.
namespace attend {

// The runtime's own words and number: "system not yet initialized (error 802)". Also clears the
// error, which LibTorch would otherwise find again after its own next launch.
std::string describe_cuda_error(cudaError_t error);

// Throws an Error, or a std::bad_alloc, unless `result` is cudaSuccess.
void check_cuda(cudaError_t result);

// The stream on which LibTorch queues this thread's work.
cudaStream_t current_cuda_stream();

}  // namespace attend
