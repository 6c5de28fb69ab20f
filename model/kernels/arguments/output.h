#pragma once

#include "model/kernels/arguments/matrix.h"
#include "model/kernels/dropout_bits.h"

// The arguments of the kernels that work on logits: in the loss, and in search.
namespace attend::kernels {

// Label-smoothed cross-entropy of each row. Columns from `classes` on are padding.
//
// In a sampled softmax every column counts as so many classes as `multiplicities` says, in the
// denominator and in the smoothing. A target's column counts once, and all add up to `classes`.
struct CrossEntropy {
  Matrix shape;
  int64_t classes;
  float smoothing;
  const int32_t* targets;    // a negative one gives no loss and no gradient
  void* logits;              // overwritten with their gradient
  float* losses;             // [rows, 2]: smoothed loss, negative log-likelihood
  const double* loss_scale;  // null, or on the device: a factor on the gradient, not on the losses
  const float* multiplicities;  // null, or [width]

  // How many columns of a row hold logits.
  ATTEND_HOST_DEVICE int64_t columns() const {
    return multiplicities != nullptr ? shape.width : classes;
  }
};

// CrossEntropy plus `weight` times KL(p ‖ q), where p is the softmax of `logits`, and q is the
// softmax of `other_logits`, which come from a second pass.
struct Consistency : CrossEntropy {  // whose `losses` have a third column here: the divergence
  float weight;
  void* other_logits;  // overwritten with their gradient
};

// The `count` likeliest tokens of each row of logits, and their log-probabilities.
struct TopTokens {
  Matrix shape;
  int64_t classes;  // columns from here on are padding
  const void* logits;
  int64_t count;
  int64_t extra_token;  // a token whose log-probability is wanted in any case
  float* values;        // [rows, count], likeliest first; NaN if a logit is
  int64_t* tokens;      // [rows, count]
  float* extra_value;   // [rows]
};

// The logits of the tokens in each row's list, in the list's order. All is fp32.
struct ListedLogits {
  Matrix shape;  // of `logits`; a list has that width too
  int64_t d_model;
  const float* hidden;       // [rows, d_model]
  const float* table;        // [tokens, d_model]
  const float* bias;         // may be null
  const int64_t* sentences;  // [rows]: the index of each row's list
  const int64_t* lists;      // token ids; a shorter list ends in -1s, whose logits are kNoLogit
  float* logits;
};
inline constexpr float kNoLogit = -10'000;  // has no weight in a softmax, and is finite in fp16

}  // namespace attend::kernels
