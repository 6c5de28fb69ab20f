#pragma once

#include <ATen/core/Tensor.h>

#include "model/kernels/kernels.h"

namespace attend::ops {

// The same range of each flat buffer.
struct AdamBuffers {
  at::Tensor weights;
  at::Tensor compute_weights;  // kept equal to the weights
  at::Tensor gradients;
  at::Tensor first_moments;
  at::Tensor second_moments;
  at::Tensor moving_average;  // of the weights; may be undefined

  void refresh_compute_weights() {
    if (compute_weights.scalar_type() != at::kFloat) compute_weights.copy_(weights);
  }
};

struct AdamStep {
  double learning_rate;
  double beta1;
  double beta2;
  double epsilon;
  double gradient_scale;
  double clip_norm = 0;
  double weight_decay = 0;
  double moving_average_decay =
      0;  // early on the average is a plain mean, and so needs no start value
  // Scalars on the device, so that the host need not wait to know whether to skip.
  at::Tensor norm;   // fp64: of all gradients, scaled. If it is not finite, no weight changes
  at::Tensor steps;  // int64: applied so far, this one included
};

// Divides the flat fp32 `gradients` by `loss_scale`, if that is defined, and adds the sum of their
// squares to `total`. Both scalars are fp64.
void unscale_and_add_squares(const kernels::Kernels& kernels, at::Tensor& gradients,
                             const at::Tensor& loss_scale, at::Tensor& total);

// Sets `norm` to that of the scaled gradients, and adds 1 to `steps` if it is finite.
void norm_and_count(const kernels::Kernels& kernels, const at::Tensor& squared_norm,
                    double gradient_scale, at::Tensor& norm, at::Tensor& steps);

// Also clears the gradients.
void adam(const kernels::Kernels& kernels, AdamBuffers& buffers, const AdamStep& step);

// For the ops of other optimizers.

// The kernel's arguments. It keeps the compute weights up to date if it can.
kernels::Adam adam_arguments(const kernels::Kernels& kernels, AdamBuffers& buffers,
                             const AdamStep& step);
// The references: the scaled and clipped gradients, and a step against a direction, with its weight
// decay and its average.
at::Tensor clipped_gradients(const AdamBuffers& buffers, const AdamStep& step);
void move_weights(AdamBuffers& buffers, const at::Tensor& direction, const AdamStep& step);
void assign_unless_skipped(at::Tensor& old, const at::Tensor& next, const AdamStep& step);

}  // namespace attend::ops
