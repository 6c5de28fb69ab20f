#pragma once

#include <vector>

#include "model/plan/op_checks.h"

// The OpCheck::run of each op: it calls the op on random inputs, and returns all results.
namespace attend::op_runs {

using kernels::Kernels;
using Tensors = std::vector<at::Tensor>;
using OpRun = Tensors(const Kernels& kernels, const OpTestCase& test);

// In layers.cpp
OpRun run_project;
OpRun run_embed;
OpRun run_add_norm;
OpRun run_bias_activation;
OpRun run_relu_in_gemm;
OpRun run_ssru;

// In attention.cpp
OpRun run_rotary;
OpRun run_head_norm;
OpRun run_own_attention;
OpRun run_library_attention;
OpRun run_cached_attention;

// In output.cpp
OpRun run_listed_logits;
OpRun run_output_loss;
OpRun run_consistency;
OpRun run_top_tokens;

// In update.cpp
OpRun run_adam;
OpRun run_muon;
OpRun run_loss_scale;
OpRun run_move_rows;

}  // namespace attend::op_runs
