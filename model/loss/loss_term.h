#pragma once

#include "core/base/registry.h"
#include "model/transformer.h"

namespace attend {

// What the model predicts for some consecutive target tokens of a micro-batch. The logits of all
// its tokens would be the step's largest tensor, so they exist only a chunk at a time.
//
// With train.sampled_softmax the classes are the pieces of Inputs::sampled_columns(), and a target
// is a column among them. Each logit then includes the logarithm of its multiplicity, so that a
// plain softmax estimates that of the whole vocabulary.
struct Predictions {
  Range rows;                    // the chunk's place among the micro-batch's target tokens
  at::Tensor logits;             // fp32 [rows, classes]
  at::Tensor second_logits;      // fp32 [rows, classes] of the term's second_pass(), if any
  at::Tensor targets;            // int32 [rows]; kNoToken in the filler of a CUDA graph
  const ForwardResult& forward;  // of the whole micro-batch: see part_of()
  const Inputs& inputs;          // of the whole micro-batch

  // The chunk's part of a tensor that has a row for each target token.
  at::Tensor part_of(const at::Tensor& all) const { return all.slice(0, rows.begin, rows.end); }
};

// Something that training minimizes beside cross-entropy. See docs/extending.md.
class LossTerm {
 public:
  virtual ~LossTerm() = default;

  // The field of the log and of metrics.jsonl that gives the term's mean over the target tokens,
  // before weighting.
  virtual std::string name() const = 0;

  // Returns the loss of each token, fp32 [rows]. Write it in ATen calls, which autograd
  // differentiates. The Objective ignores the losses of filler rows. On a GPU this is captured in a
  // CUDA graph, so it must not read a tensor on the host.
  virtual at::Tensor token_losses(const Predictions& chunk) const = 0;

  // The options of a second forward pass, if the term needs one. That pass draws its own dropout.
  virtual std::optional<Pass> second_pass() const { return {}; }
  // The names of the side arrays that the term reads by Inputs::side_array().
  virtual std::vector<std::string> side_arrays() const { return {}; }
  // The heads whose attention the term reads as ForwardResult::alignment. Only one term may ask.
  virtual std::optional<AlignmentHeads> alignment_heads() const { return {}; }

  // Optional: a fused kernel that computes `cross_entropy` and this term at once, in the place of
  // token_losses(). run_kernel() writes the term as a third column of the losses, and replaces the
  // logits with their gradient. An Objective uses only the kernel of its first term.
  virtual bool has_kernel(const kernels::Kernels& /*kernels*/) const { return false; }
  virtual void run_kernel(const kernels::Kernels& /*kernels*/,
                          const kernels::CrossEntropy& /*cross_entropy*/, float /*weight*/,
                          void* /*second_logits*/) const {}
};

// The terms that train.extra_losses can name.
using LossTerms = Registry<LossTerm, const Config&>;

}  // namespace attend
