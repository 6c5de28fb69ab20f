#pragma once

#include "model/loss/loss_term.h"

namespace attend {

// What training minimizes: the paper's cross-entropy, plus a list of weighted terms. Label
// smoothing gives the target 1 - ε, and each of the other classes an equal share of ε.
class Objective {
 public:
  explicit Objective(double label_smoothing) : label_smoothing_(label_smoothing) {}
  void add(double weight, std::shared_ptr<const LossTerm> term) {
    terms_.push_back({weight, std::move(term)});
  }

  // The names of the sums over the target tokens: "loss" (the weighted total that is minimized),
  // "nll" (cross-entropy without label smoothing), and then the name of each term.
  std::vector<std::string> sum_names() const;
  // The names of the side arrays that the terms read, which the Inputs must hold.
  std::vector<std::string> side_arrays() const;

  // Runs the model on a micro-batch, and adds its losses to `sums`: fp64, on the device, in the
  // order of sum_names(). With grad mode on, it also adds the gradient of the summed loss, times
  // any loss scale, to the model's gradients. Repeated calls are thus gradient accumulation.
  void forward_backward(const Transformer& model, const Inputs& inputs, at::Tensor& sums,
                        const GradientsReady& ready = {}) const;

  // What add_losses() needs beside the results of forward.
  struct Batch {
    const ComputePlan& plan;
    const OutputHead& head;
    const Inputs& inputs;
    at::Tensor targets;     // int32 [target tokens]; a row with kNoToken has no loss
    at::Tensor loss_scale;  // fp64 scalar; undefined except in fp16 training
    SampledColumns sample;  // if defined, `targets` are its columns
  };
  // The part of forward_backward() between the model's forward and its backward: the output head
  // and the loss. Adds to `sums` and to the head's gradients. `passes` holds the first pass, and
  // then the terms' second passes in order. Returns, for each pass, the gradients of its `hidden`
  // and, if a term has read them, its `encoder_output` and `alignment`.
  std::vector<ForwardResult> add_losses(const Batch& batch, std::span<const ForwardResult> passes,
                                        at::Tensor& sums) const;

 private:
  struct Term {
    double weight;
    std::shared_ptr<const LossTerm> term;
  };
  using Logits = std::vector<at::Tensor>;  // one chunk's logits, or their gradient, for each pass

  // How many of the sums a kernel computes: 0, 2 ("loss" and "nll"), or 3 (also the first term).
  int64_t fused_sums(const kernels::Kernels& kernels) const;
  Logits differentiate_unfused(const Batch& batch, Range rows, const Logits& logits,
                               const ForwardResult& forward, at::Tensor& sums) const;
  void run_kernel(const Batch& batch, Range rows, Logits& logits, at::Tensor& token_losses) const;

  double label_smoothing_;
  std::vector<Term> terms_;
};

}  // namespace attend
