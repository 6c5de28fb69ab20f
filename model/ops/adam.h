#pragma once

#include <ATen/core/Tensor.h>

#include "model/kernels/kernels.h"

namespace attend::ops {

// The same stretch of each flat buffer.
struct AdamBuffers {
  at::Tensor weights;
  at::Tensor operands;  // kept equal to the weights
  at::Tensor gradients;
  at::Tensor first_moments;
  at::Tensor second_moments;
};

struct AdamStep {
  double learning_rate;
  double beta1;
  double beta2;
  double epsilon;
  double gradient_scale;
  // Scalars on the device, so that the host need not wait to know whether to skip.
  at::Tensor squared_norm;  // fp64; if it is not finite, nothing changes
  at::Tensor updates;       // int64: how many, this one included
};

void adam(const kernels::Kernels& kernels, const AdamBuffers& buffers, const AdamStep& step);

// Of a flat fp32 tensor, as an fp64 scalar on its device.
at::Tensor sum_of_squares(const kernels::Kernels& kernels, const at::Tensor& values);

}  // namespace attend::ops
