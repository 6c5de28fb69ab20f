#include "model/ops/gemm.h"

#include <ATen/ops/_addmm_activation.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/mm.h>

#include "model/ops/fused.h"

namespace attend::ops {
namespace {

bool suits_kernel(const Kernels& kernels, const Tensor& a, const Tensor& b) {
  constexpr int64_t kFewestRows = 16;  // that pay for the packing of b
  const auto is_dense = [](const Tensor& x) { return x.stride(0) == 1 || x.stride(1) == 1; };
  return kernels.gemm != nullptr && a.scalar_type() == at::kFloat && a.size(0) >= kFewestRows &&
         is_dense(a) && is_dense(b);
}

void multiply(const Kernels& kernels, Tensor& c, const Tensor& a, const Tensor& b,
              const Tensor& bias, bool adds) {
  const auto strided = [](const Tensor& x) {
    return kernels::Strided{x.const_data_ptr<float>(), x.stride(0), x.stride(1)};
  };
  kernels.gemm({.rows = a.size(0),
                .depth = a.size(1),
                .columns = b.size(1),
                .a = strided(a),
                .b = strided(b),
                .c = c.data_ptr<float>(),
                .c_stride = c.stride(0),
                .bias = static_cast<const float*>(data_or_null(bias)),
                .adds = adds});
}

}  // namespace

Tensor gemm(const Kernels& kernels, const Tensor& a, const Tensor& b, const Tensor& bias) {
  const timing::Scope scope = timed(kGemmTime);
  if (!suits_kernel(kernels, a, b)) return bias.defined() ? at::addmm(bias, a, b) : a.mm(b);
  Tensor result = empty_floats({a.size(0), b.size(1)}, a);
  multiply(kernels, result, a, b, bias, /*adds=*/false);
  return result;
}

void gemm_into(const Kernels& kernels, Tensor& result, const Tensor& a, const Tensor& b) {
  const timing::Scope scope = timed(kGemmTime);
  if (suits_kernel(kernels, a, b)) {
    multiply(kernels, result, a, b, {}, /*adds=*/false);
  } else {
    at::mm_out(result, a, b);
  }
}

Tensor gemm_with_relu(const Tensor& a, const Tensor& b, const Tensor& bias) {
  const timing::Scope scope = timed(kGemmTime);
  return at::_addmm_activation(bias, a, b);
}

void accumulate_gemm(const Kernels& kernels, Tensor& sum, const Tensor& a, const Tensor& b) {
  const timing::Scope scope = timed(kGemmTime);
  if (suits_kernel(kernels, a, b) && sum.stride(1) == 1) {
    multiply(kernels, sum, a, b, {}, /*adds=*/true);
  } else if (a.scalar_type() == sum.scalar_type()) {
    sum.addmm_(a, b);
  } else if (a.is_cuda()) {
    at::addmm_out(sum, sum, a, b, at::kFloat);
  } else {
    // 16-bit factors are exact in fp32, so this is what a GPU's mixed-precision GEMM computes.
    sum.addmm_(a.to(at::kFloat), b.to(at::kFloat));
  }
}

}  // namespace attend::ops
