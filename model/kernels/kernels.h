#pragma once

#include <cstdint>
#include <optional>

#include "core/config.h"
#include "model/kernels/dropout_bits.h"

// The raw kernels: pointers and sizes, no LibTorch. model/ops/ allocates for them and ties them
// into autograd. Every `*_gradient` of a parameter is fp32, and is added to.
namespace attend::kernels {

inline constexpr float kNormEpsilon = 1e-5F;

enum class Dtype { kFloat32, kBFloat16 };

// The shape and type of the `void*` arguments beside it, which are dense and row-major.
struct Matrix {
  int64_t rows;
  int64_t width;
  Dtype dtype;
};

// Element (i, j) is data[i * row_step + j * column_step], so a transpose is free.
struct Strided {
  const float* data;
  int64_t row_step;
  int64_t column_step;

  Strided transposed() const { return {data, column_step, row_step}; }
  Strided from(int64_t row, int64_t column) const {
    return {data + row * row_step + column * column_step, row_step, column_step};
  }
};

// c[rows, columns] = a[rows, depth] b[depth, columns], plus `bias` in each row or plus c itself.
// Each factor is dense along its rows or along its columns.
struct Product {
  int64_t rows;
  int64_t depth;
  int64_t columns;
  Strided a;
  Strided b;
  float* c;
  int64_t c_stride;
  const float* bias;  // may be null
  bool adds;
};

// x = dropout(table[token] * scale + position_table[position]). A negative token is a zero vector.
struct Embed {
  Matrix shape;
  const int32_t* tokens;
  const int32_t* positions;
  float scale;
  Dropout dropout;
  // Forward
  const float* table;
  const float* position_table;
  void* output;
  // Backward
  const void* output_gradient;
  float* table_gradient;
  float* position_table_gradient;  // null for sinusoids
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
  const float* bias;
  const float* shift;
  void* output;
  // Backward
  const void* output_gradient;
  void* sum_gradient;     // which is the residual's too; unused without LayerNorm
  void* branch_gradient;  // null without a branch
  float* gain_gradient;
  float* shift_gradient;
  float* bias_gradient;
  float* scratch;  // [partial_sums(), 3, width]
};

// output = dropout(activation(input + bias)). ReLU works in place: its backward needs only the sign
// of `input`, which by then holds the output.
struct BiasActivation {
  Matrix shape;
  Activation activation;
  Dropout dropout;  // only for kernels that say drops_activations
  const void* input;
  const float* bias;
  // Forward
  void* output;
  // Backward
  const void* output_gradient;
  void* input_gradient;
  float* bias_gradient;
  float* scratch;  // [partial_sums(), width]
};

// Label-smoothed cross-entropy of each row. Columns from `classes` on are storage only.
struct CrossEntropy {
  Matrix shape;
  int64_t classes;
  float smoothing;
  const int32_t* targets;  // a negative one gives no loss and no gradient
  void* logits;            // become their gradient
  float* losses;           // [rows, 2]: smoothed loss, negative log-likelihood
};

// The `count` likeliest tokens of each row of logits, and their log-probabilities.
struct TopTokens {
  int64_t rows;
  int64_t classes;
  Strided logits;  // dense along a row
  int64_t count;
  int64_t also;     // a token whose log-probability is wanted in any case
  float* values;    // [rows, count], likeliest first; NaN if a logit is
  int64_t* tokens;  // [rows, count]
  float* of_also;   // [rows]
};

// One Adam update, or none if `squared_norm` is not finite.
struct Adam {
  int64_t size;
  float learning_rate;
  float beta1;
  float beta2;
  float epsilon;
  float gradient_scale;
  const double* squared_norm;  // on the device, as is the next
  const int64_t* updates;      // this one included
  const float* gradients;
  float* weights;
  float* first_moments;
  float* second_moments;
  void* bf16_weights;  // null, or a copy to keep up to date
};

// Rows of fp32 that lie `stride` apart, each holding all heads side by side.
struct HeadRows {
  float* data;
  int64_t stride;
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
  HeadRows queries, keys, values;
  HeadRows output;  // backward reads the output's gradient from here
  HeadRows query_gradient, key_gradient, value_gradient;
};

// The same for decoding: query i attends to the rows history[i, 0 .. length) of a cache.
struct CachedAttention {
  Heads heads;
  int64_t rows;
  const int32_t* history;
  int64_t length;
  HeadRows queries, keys, values, output;
};

template <class Arguments>
using Kernel = void (*)(const Arguments&);

template <class Arguments>
struct KernelPair {
  Kernel<Arguments> forward;
  Kernel<Arguments> backward;
};

// The fused kernels of one device. Where one is absent its op runs the reference twin, so an empty
// set is `train.kernels=reference`.
struct Kernels {
  std::optional<KernelPair<Embed>> embed;
  std::optional<KernelPair<AddNorm>> add_norm;
  std::optional<KernelPair<BiasActivation>> bias_activation;
  std::optional<KernelPair<Attention>> attention;
  Kernel<CachedAttention> cached_attention;
  Kernel<CrossEntropy> cross_entropy;
  Kernel<TopTokens> top_tokens;
  Kernel<Product> product;
  Kernel<Adam> adam;
  double (*sum_of_squares)(const float* values, int64_t size);

  bool library_attention;     // LibTorch's memory-efficient operator, for what it can express
  bool drops_activations;     // else the op applies the reference dropout afterwards
  bool reads_bf16;            // else the ops hand them fp32 copies
  int64_t (*partial_sums)();  // how many parts a sum over rows is made of, at most
  int64_t logit_rows;         // rows of logits that exist at once
};

const Kernels& cpu_kernels();
const Kernels& cuda_kernels();

}  // namespace attend::kernels
