#pragma once

#include <ATen/core/Tensor.h>

#include <string_view>

#include "model/kernels/kernels.h"

// Matrix products that autograd does not record. They use Kernels::gemm where it exists and suits
// the factors, and otherwise LibTorch.
namespace attend::ops {

inline constexpr std::string_view kGemmTime = "GEMMs";  // their row in attend bench

// a b, plus `bias` in each row if it is defined.
at::Tensor gemm(const kernels::Kernels& kernels, const at::Tensor& a, const at::Tensor& b,
                const at::Tensor& bias = {});

// result = a b, written into existing memory.
void gemm_into(const kernels::Kernels& kernels, at::Tensor& result, const at::Tensor& a,
               const at::Tensor& b);

// ReLU(a b + bias), as one GEMM with an epilogue on a GPU.
at::Tensor gemm_with_relu(const at::Tensor& a, const at::Tensor& b, const at::Tensor& bias);

// sum += a b, where `sum` is fp32 or of the factors' type.
void accumulate_gemm(const kernels::Kernels& kernels, at::Tensor& sum, const at::Tensor& a,
                     const at::Tensor& b);

}  // namespace attend::ops
