#pragma once

#include "core/base/registry.h"
#include "model/transformer.h"

namespace attend {

// What the model predicts for some consecutive target tokens of a micro-batch. The logits of all
// its tokens would be the step's largest tensor, so they exist only a chunk at a time.
struct Predictions {
  Range rows;                    // which of the micro-batch's target tokens these are
  at::Tensor logits;             // fp32 [rows, classes]
  at::Tensor second_logits;      // the same from the term's second pass, if it has one
  at::Tensor targets;            // int32 [rows]; kNoToken in the filler of a CUDA graph
  const ForwardResult& forward;  // of the whole micro-batch, as are the inputs
  const Inputs& inputs;

  // The chunk's part of a tensor that has a row for each target token.
  at::Tensor part_of(const at::Tensor& all) const { return all.slice(0, rows.begin, rows.end); }
};

// Something that training minimizes beside cross-entropy. See docs/extending.md.
class LossTerm {
 public:
  virtual ~LossTerm() = default;

  // Under which the log and metrics.jsonl give its mean over the target tokens, before weighting.
  virtual std::string name() const = 0;

  // fp32 [rows], in ATen calls, which autograd differentiates. The Objective leaves out filler
  // rows. On a GPU this is captured in a CUDA graph, so it must not read a tensor on the host.
  virtual at::Tensor token_losses(const Predictions& chunk) const = 0;

  // A further forward pass that it needs, which will draw its own dropout.
  virtual std::optional<Pass> second_pass() const { return {}; }
  // The names of the side arrays that it reads.
  virtual std::vector<std::string> side_arrays() const { return {}; }

  // A kernel that does `cross_entropy` and this term at once, in the place of token_losses(). It
  // writes the term as a third column of the losses. Only an Objective's first term is asked.
  virtual bool has_kernel(const kernels::Kernels& /*kernels*/) const { return false; }
  virtual void run_kernel(const kernels::Kernels& /*kernels*/,
                          const kernels::CrossEntropy& /*cross_entropy*/, float /*weight*/,
                          void* /*second_logits*/) const {}
};

// What train.extra_losses can name.
using LossTerms = Registry<LossTerm, const Config&>;

}  // namespace attend
