#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/config/config.h"
#include "model/kernels/dropout_bits.h"

// The raw kernels: pointers and sizes, no LibTorch. model/ops/ allocates for them and ties them
// into autograd. Every `*_gradient` of a parameter is fp32, and is added to.
namespace attend::kernels {

inline constexpr float kNormEpsilon = 1e-5F;

enum class Dtype { kFloat32, kBFloat16, kFloat16 };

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
struct Gemm {
  int64_t rows;
  int64_t depth;
  int64_t columns;
  Strided a;
  Strided b;
  float* c;
  int64_t c_stride;
  const float* bias;  // may be null
  bool adds;          // c += a b, instead of c = a b
};

// total[width] += each row of parts[count, width].
struct PartialSums {
  const float* parts;
  float* total;
  int32_t count;
  int32_t width;
};

// Room for the sums over rows that give a bias or a gain its gradient. A CPU kernel finishes them
// itself. A CUDA kernel only lists them in `unfinished`, so that one launch can finish many.
struct SumScratch {
  float* data;  // partial_sums() floats for each column of each sum
  std::vector<PartialSums>* unfinished;
};

// total[width] += each row of `values`.
struct ColumnSums {
  Matrix shape;
  const void* values;
  int64_t stride;  // elements from one row to the next: the width, or a multiple of it
  float* total;
  SumScratch scratch;
};

// totals[width] += each row of values[rows, width]. It is for a few columns, such as the losses,
// sums in fp64, and leaves no partial sums.
struct Totals {
  int64_t rows;
  int64_t width;
  const float* values;
  double* totals;
};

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

template <class Arguments>
using Kernel = void (*)(const Arguments&);

template <class Arguments>
struct KernelPair {
  Kernel<Arguments> forward;
  Kernel<Arguments> backward;
};

// The fused kernels of one device. Where one is absent its op runs the reference, so an empty
// set is `train.kernels=reference`.
struct Kernels {
  std::optional<KernelPair<Embed>> embed;
  std::optional<KernelPair<AddNorm>> add_norm;
  std::optional<KernelPair<BiasActivation>> bias_activation;
  Kernel<Rotary> rotary;
  std::optional<KernelPair<HeadNorm>> head_norm;
  std::optional<KernelPair<Ssru>> ssru;
  std::optional<KernelPair<Attention>> attention;
  Kernel<CachedAttention> cached_attention;
  Kernel<ListedLogits> listed_logits;
  Kernel<CrossEntropy> cross_entropy;
  Kernel<Consistency> consistency;
  Kernel<TopTokens> top_tokens;
  Kernel<Gemm> gemm;
  Kernel<ColumnSums> column_sums;
  Kernel<Totals> totals;
  Kernel<MoveRows> move_rows;
  Kernel<SumOfSquares> sum_of_squares;
  Kernel<NormAndCount> norm_and_count;
  Kernel<UpdateLossScale> update_loss_scale;
  Kernel<Adam> adam;
  Kernel<Muon> muon_momentum;
  Kernel<Muon> muon_update;
  void (*finish_sums)(std::span<const PartialSums>);  // no two of the sums may share a total

  bool attention_on_tensor_cores;  // if so, `attention` applies only if suits_tensor_cores()
  bool library_attention;          // LibTorch's memory-efficient attention may be used
  bool relu_in_gemm;               // bias and ReLU in the epilogue of LibTorch's GEMM
  bool reads_16_bits;              // the kernels take bf16 and fp16; else they get fp32 copies
  int64_t widest_norm;             // the largest width that add_norm takes
  int64_t (*partial_sums)();       // the most parts that a sum over rows is split into
};

const Kernels& cpu_kernels();
const Kernels& cuda_kernels();

// A replacement for Kernels::gemm that rounds the factors to bf16. It requires cpu_has_bf16().
void cpu_bf16_gemm(const Gemm& op);

// Empty if the current GPU can run cuda_kernels(), else the CUDA runtime's reason.
std::string why_cuda_kernels_do_not_load();

}  // namespace attend::kernels
