#pragma once

#include <ATen/core/Tensor.h>

#include "model/kernels/kernels.h"

namespace attend::ops {

// The part of the model that one call updates: views of the same range of each flat buffer.
struct AdamBuffers {
  at::Tensor weights;
  at::Tensor compute_weights;  // the 16-bit copy of `weights`, or in fp32 `weights` itself
  at::Tensor gradients;
  at::Tensor first_moments;
  at::Tensor second_moments;
  at::Tensor moving_average;  // the EMA of the weights; undefined if none is kept

  void refresh_compute_weights() {
    if (compute_weights.scalar_type() != at::kFloat) compute_weights.copy_(weights);
  }
};

struct AdamStep {
  double learning_rate;
  double beta1;
  double beta2;
  double epsilon;
  double gradient_scale;    // multiplies the summed gradients, such as 1 / target tokens
  double clip_norm = 0;     // a larger gradient norm is scaled down to this; 0: no clipping
  double weight_decay = 0;  // decoupled, as in AdamW
  // The EMA's decay. Until 1 / steps falls below 1 - decay, the average is a plain mean of the
  // weights so far, and so needs no start value.
  double moving_average_decay = 0;
  // Scalars on the device, so that the host need not wait to know whether to skip.
  at::Tensor norm;   // fp64: the scaled gradients' norm. If not finite, the step is skipped
  at::Tensor steps;  // int64: the steps applied so far, this one included
};

// Divides the flat fp32 `gradients` by `loss_scale`, if that is defined, and adds the sum of their
// squares to `total`. Both scalars are fp64.
void unscale_and_add_squares(const kernels::Kernels& kernels, at::Tensor& gradients,
                             const at::Tensor& loss_scale, at::Tensor& total);

// Sets `norm` to sqrt(squared_norm) * gradient_scale, and adds 1 to `steps` if `norm` is finite.
void norm_and_count(const kernels::Kernels& kernels, const at::Tensor& squared_norm,
                    double gradient_scale, at::Tensor& norm, at::Tensor& steps);

// Applies one Adam step, updates the EMA and the 16-bit weights, and clears the gradients.
void adam(const kernels::Kernels& kernels, AdamBuffers& buffers, const AdamStep& step);

// The rest are building blocks for the ops of other optimizers, such as Muon.

// Returns the arguments for an optimizer's kernel. If kernels.reads_16_bits, the kernel also
// updates the 16-bit weights; otherwise the caller must call refresh_compute_weights().
kernels::Adam adam_arguments(const kernels::Kernels& kernels, AdamBuffers& buffers,
                             const AdamStep& step);
// For reference ops: returns the gradients times gradient_scale, clipped to clip_norm.
at::Tensor clipped_gradients(const AdamBuffers& buffers, const AdamStep& step);
// For reference ops: weights -= learning_rate * (direction + weight_decay * weights). It also
// updates the EMA. A skipped step changes neither.
void move_weights(AdamBuffers& buffers, const at::Tensor& direction, const AdamStep& step);
// For reference ops: copies `next` into `old`, unless step.norm is not finite.
void assign_unless_skipped(at::Tensor& old, const at::Tensor& next, const AdamStep& step);

}  // namespace attend::ops
