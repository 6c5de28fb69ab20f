#pragma once

#include "model/kernels/kernels.h"

// Each queues its kernels on the current stream, and neither waits nor allocates.
namespace attend::kernels::cuda {

// Blocks that share the rows of a column, at most. With two slabs of columns they fill an H100.
inline constexpr int kRowParts = 256;

// A block of add_norm holds a whole row in its registers.
inline constexpr int kWidestNorm = 4096;

void embed_forward(const Embed& op);
void embed_backward(const Embed& op);
void move_rows(const MoveRows& op);
void add_norm_forward(const AddNorm& op);
void add_norm_backward(const AddNorm& op);
void bias_activation_forward(const BiasActivation& op);
void bias_activation_backward(const BiasActivation& op);
void rotary(const Rotary& op);
void head_norm_forward(const HeadNorm& op);
void head_norm_backward(const HeadNorm& op);
void ssru_forward(const Ssru& op);
void ssru_backward(const Ssru& op);
void attention_forward(const Attention& op);
void attention_backward(const Attention& op);
void cached_attention(const CachedAttention& op);
void cross_entropy(const CrossEntropy& op);
void consistency(const Consistency& op);
void top_tokens(const TopTokens& op);
void column_sums(const ColumnSums& op);
void finish_sums(std::span<const PartialSums> sums);
void totals(const Totals& op);
void sum_of_squares(const SumOfSquares& op);
void norm_and_count(const NormAndCount& op);
void update_loss_scale(const UpdateLossScale& op);
void adam(const Adam& op);
void muon_momentum(const Muon& op);
void muon_update(const Muon& op);

}  // namespace attend::kernels::cuda
