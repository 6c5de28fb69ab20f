#pragma once

#include "model/kernels/kernels.h"

// Each queues its kernels on the current stream, and neither waits nor allocates.
namespace attend::kernels::cuda {

// Blocks that share the rows of a column, at most. With two slabs of columns they fill an H100.
inline constexpr int kRowParts = 256;

void embed_forward(const Embed& op);
void embed_backward(const Embed& op);
void add_norm_forward(const AddNorm& op);
void add_norm_backward(const AddNorm& op);
void bias_activation_forward(const BiasActivation& op);
void bias_activation_backward(const BiasActivation& op);
void cross_entropy(const CrossEntropy& op);
void adam(const Adam& op);

}  // namespace attend::kernels::cuda
