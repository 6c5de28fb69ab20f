#pragma once

#include "core/config/config.h"
#include "model/kernels/arguments/matrix.h"
#include "model/kernels/dropout_bits.h"

// The arguments of the kernels that work on attention's heads.
namespace attend::kernels {

// Rows that lie `stride` elements apart, each holding all heads side by side.
struct HeadRows {
  float* data;
  int64_t stride;
};

// HeadRows of any Dtype. Kernels that read only fp32 convert them to HeadRows.
struct AnyHeadRows {
  void* data;
  int64_t stride;

  operator HeadRows() const { return {static_cast<float*>(data), stride}; }
};

// Rotary positions, in place: channels 2i and 2i + 1 of each head turn by the token's i-th angle.
struct Rotary {
  Matrix shape;
  int64_t heads;  // how many heads are turned; they come first in a row
  int64_t head_size;
  const int32_t* positions;
  const float* sinusoids;  // [positions, head_size]: the sine and the cosine of each angle
  float sign;              // -1 turns back, which is the gradient
  void* values;
};

// Scales heads, in place, to a root mean square of 1.
struct HeadNorm {
  Matrix shape;
  int64_t heads;  // how many heads are scaled; they come first in a row
  int64_t head_size;
  void* values;    // backward reads forward's result
  float* scales;   // [rows, heads]: what forward multiplied by
  void* gradient;  // backward replaces the result's gradient with the input's
};

struct Heads {
  int64_t count;
  int64_t key_size;
  int64_t value_size;
};

inline Heads heads_of(const ModelConfig& model) {
  return {model.heads, model.key_size(), model.value_size()};
}

// softmax(Q Kᵀ / sqrt(d_k)) V within each sentence and head.
struct Attention {
  Heads heads;
  int64_t sentences;
  const int32_t* query_offsets;
  const int32_t* key_offsets;
  int64_t reach_back;  // query i sees keys i - reach_back .. i + reach_ahead
  int64_t reach_ahead;
  Dropout dropout;  // of the weights: a query is a row, and the channel is key * heads + head
  AnyHeadRows queries, keys, values;
  AnyHeadRows output;  // backward reads the output's gradient from here
  AnyHeadRows query_gradient, key_gradient, value_gradient;

  // On tensor cores only
  Dtype dtype;
  int64_t query_rows, key_rows;
  float* log_sums;             // [query_rows, heads]: log2 of each softmax's denominator
  AnyHeadRows forward_output;  // for backward
  // May be null. The key bias has no gradient: softmax cancels what is added to all keys alike.
  float* query_bias_gradient;
  float* value_bias_gradient;
  SumScratch scratch;  // for the two bias gradients
};

// Tensor cores take bf16 or fp16, and a lane loads 16 bytes of a head at a time.
inline bool suits_tensor_cores(const Heads& heads, Dtype dtype) {
  const auto suits = [](int64_t size) { return size % 8 == 0 && size <= 128; };
  return dtype != Dtype::kFloat32 && suits(heads.key_size) && suits(heads.value_size);
}

// Attention over a KV cache, for decoding: query i attends to the rows history[i, 0 .. length).
struct CachedAttention {
  Heads heads;
  Dtype dtype;
  int64_t rows;
  const int32_t* history;
  int64_t history_stride;
  int64_t length;
  AnyHeadRows queries, keys, values, output;
};

}  // namespace attend::kernels
