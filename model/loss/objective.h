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

  // What it sums over the target tokens: "loss", which is all that is minimized, the unsmoothed
  // "nll", and then each term.
  std::vector<std::string> sum_names() const;
  std::vector<std::string> side_arrays() const;  // that its Inputs must hold

  // Adds to `sums`, which is fp64, on the device, and in the order of sum_names(). With grad mode
  // on, it also adds the gradient of the summed loss, times any loss scale, to the model's
  // gradients.
  void forward_backward(const Transformer& model, const Inputs& inputs, at::Tensor& sums,
                        const GradientsReady& ready = {}) const;

  // The part of that between forward and backward. It adds to the head's gradients, and returns
  // those of each pass's results. `passes` are the first pass, and the terms' second ones in order.
  struct Batch {
    const ComputePlan& plan;
    const OutputHead& head;
    const Inputs& inputs;
    at::Tensor targets;
    at::Tensor loss_scale;  // may be undefined
  };
  std::vector<ForwardResult> add_losses(const Batch& batch, std::span<const ForwardResult> passes,
                                        at::Tensor& sums) const;

 private:
  struct Term {
    double weight;
    std::shared_ptr<const LossTerm> term;
  };
  using Logits = std::vector<at::Tensor>;  // of one chunk, by pass

  // How many of the sums a kernel computes: none, cross-entropy's two, or the first term's too.
  int64_t fused_sums(const kernels::Kernels& kernels) const;
  Logits differentiate_unfused(const Batch& batch, Range rows, const Logits& logits,
                               const ForwardResult& forward, at::Tensor& sums) const;
  void run_kernel(const Batch& batch, Range rows, Logits& logits, at::Tensor& token_losses) const;

  double label_smoothing_;
  std::vector<Term> terms_;
};

}  // namespace attend
