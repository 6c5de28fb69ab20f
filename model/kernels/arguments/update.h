#pragma once

#include "model/kernels/arguments/matrix.h"

// The arguments of the kernels that run after backward, to update the weights.
namespace attend::kernels {

// *total += the sum of the squares of `values`, which are first divided by any loss scale.
struct SumOfSquares {
  int64_t size;
  float* values;
  double* total;
  float* scratch;            // [kPartsOfNorm]
  const double* loss_scale;  // may be null
};
inline constexpr int kPartsOfNorm = 1024;

// *norm = sqrt(*squared_norm) * gradient_scale, and *steps += 1 if that is finite.
struct NormAndCount {
  const double* squared_norm;
  double gradient_scale;
  double* norm;
  int64_t* steps;
};

// After a step in fp16: see model/ops/loss_scale.h.
struct UpdateLossScale {
  const double* loss;
  const double* gradient_norm;
  double least_scale;
  double largest_scale;
  double steps_to_grow;
  double* scale;
  double* steps_at_scale;
};

// One Adam step, or none if `norm` is not finite. Either way it clears the gradients.
struct Adam {
  int64_t size;
  float learning_rate;
  float beta1;
  float beta2;
  float epsilon;
  float gradient_scale;
  float clip_norm;       // 0: none
  float weight_factor;   // weight decay: multiplies each weight before its update
  float min_ema_rate;    // 1 - the EMA's decay; the rate is 1 / steps while that is larger
  const double* norm;    // on the device: the norm of all scaled gradients
  const int64_t* steps;  // on the device: the steps applied, this one included
  float* gradients;
  float* weights;
  float* first_moments;
  float* second_moments;
  float* moving_average;  // the EMA of the weights; may be null
  void* compute_weights;  // null, or a 16-bit copy of the weights to keep up to date
  Dtype compute_type;     // of that copy
};

// The arguments of Muon's two kernels, which run on one matrix before and after the
// orthogonalization. In `shared`, beta1 is the momentum's decay, and the second moments are unused.
struct Muon {
  Adam shared;
  Dtype dtype;
  void* direction;  // muon_momentum writes it, and muon_update subtracts it from the weights
};

// Copies row order[i] of `table` to row i of `packed`, or back. Both are fp32.
struct MoveRows {
  Matrix shape;  // of `packed`
  const int64_t* order;
  float* table;
  float* packed;
  bool unpacks;
};

}  // namespace attend::kernels
