#pragma once

#include "core/config/config.h"
#include "model/kernels/arguments/matrix.h"
#include "model/kernels/dropout_bits.h"

// The arguments of the layers' kernels, apart from attention's.
namespace attend::kernels {

inline constexpr float kNormEpsilon = 1e-5F;

// x = dropout(table[token] * scale + position_table[position]).
struct Embed {
  Matrix shape;
  const int32_t* tokens;
  const int32_t* positions;
  int32_t start_token;  // stands in for negative tokens; if negative itself, a zero vector does
  float scale;
  Dropout dropout;
  Dropout cutoff;  // zeroes whole tokens, by the bits of their channel 0; nothing is scaled
  // Forward
  const void* table;  // of the type of the output
  const float* position_table;
  void* output;
  // Backward
  const void* output_gradient;
  float* table_gradient;
  float* position_table_gradient;  // null for sinusoids

  // Returns the row of `table` to read, or a negative number for the zero vector.
  ATTEND_HOST_DEVICE int32_t token_of(int64_t row) const {
    if (cutoff.rng_state != nullptr && channel_bits(row_key(cutoff, row), 0) < cutoff.threshold) {
      return -1;
    }
    return tokens[row] < 0 ? start_token : tokens[row];
  }
};

// sum = residual + dropout(branch + bias); output = LayerNorm(sum). Either half may be absent.
struct AddNorm {
  Matrix shape;
  Dropout dropout;
  const float* gain;  // null: no LayerNorm, and `sum` is the result
  void* sum;          // may be `branch`; without a branch it is the input
  float* statistics;  // [rows, 2]: mean, 1 / deviation
  // Forward
  const void* residual;
  const void* branch;  // null: nothing is added
  const float* bias;   // may be null
  const float* shift;
  void* output;
  // Backward
  const void* output_gradient;
  const void* skip_gradient;  // null, or what `sum` gets from its other readers, to be added
  void* sum_gradient;         // also the residual's gradient; unused without LayerNorm
  void* branch_gradient;      // null without a branch
  float* gain_gradient;
  float* shift_gradient;
  float* bias_gradient;
  SumScratch scratch;     // for three sums
  bool runs_beside_nccl;  // NCCL then occupies some of the GPU's multiprocessors
};

// output = dropout(activation(input + bias)). ReLU works in place: its backward needs only the sign
// of `input`, which by then holds the output.
struct BiasActivation {
  Matrix shape;
  Activation activation;
  Dropout dropout;
  const void* input;
  const float* bias;
  // Forward
  void* output;
  // Backward
  const void* output_gradient;
  void* input_gradient;
  float* bias_gradient;
  SumScratch scratch;
};

// The recurrence of an SSRU, along each sentence. With x and g the two halves of a row of `input`:
// f = sigmoid(g + forget_bias); cell = f * (the cell of the token before) + (1 - f) * x;
// output = ReLU(cell).
struct Ssru {
  Matrix shape;  // of `output`; `input` is twice as wide
  int64_t sentences;
  const int32_t* offsets;  // [sentences + 1]; null if each row is a sentence, as in search
  const void* input;
  const float* forget_bias;
  float* cells;  // [rows, width]: forward writes them, and backward reads them
  // Forward
  const float* earlier_cells;  // [sentences, width], from before each first row; null for zeros
  void* output;
  // Backward, which takes the cells before a sentence for zeros
  const void* output_gradient;
  void* input_gradient;

  ATTEND_HOST_DEVICE int64_t first_row(int64_t sentence) const {
    return offsets != nullptr ? offsets[sentence] : sentence;
  }
};

}  // namespace attend::kernels
