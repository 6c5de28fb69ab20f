#pragma once

#include <string>
#include <vector>

#include "model/transformer.h"

namespace attend {

// What training minimizes. The model only computes hidden states: an objective runs it, once or
// twice, turns the states into a loss, and runs backward.
class Objective {
 public:
  virtual ~Objective() = default;

  // What it sums over the target tokens, "loss" first. The log and metrics.jsonl give each under
  // its name, divided by the number of tokens.
  virtual std::vector<std::string> sum_names() const = 0;

  // Whether forward_backward() multiplies its gradients by model.loss_scale(), where that is
  // defined. If not, fp16 does without a scale, and small gradients lose digits.
  virtual bool applies_loss_scale() const { return false; }

  // Adds the gradient of the micro-batch's summed loss to the model's gradients, and adds to
  // `sums`, which is fp64, on the device, and in the order of sum_names().
  //
  // `ready` sends gradients to the other ranks, so it goes to the one forward pass whose backward
  // runs last. On a GPU this call is captured in a CUDA graph and replayed with other inputs: it
  // must not read a tensor on the host, and must ignore the filler rows, whose target is kNoToken.
  virtual void forward_backward(Transformer& model, const Inputs& inputs, at::Tensor& sums,
                                const GradientsReady& ready) const = 0;
};

// The paper's: cross-entropy with label smoothing. It also sums the unsmoothed "nll".
class CrossEntropy : public Objective {
 public:
  explicit CrossEntropy(double smoothing) : smoothing_(smoothing) {}

  std::vector<std::string> sum_names() const override { return {"loss", "nll"}; }
  bool applies_loss_scale() const override { return true; }
  void forward_backward(Transformer& model, const Inputs& inputs, at::Tensor& sums,
                        const GradientsReady& ready) const override;

 private:
  double smoothing_;
};

// SimCut (Gao et al. 2022): that, plus `weight` times the KL divergence of the prediction from that
// of a second pass, which draws its own dropout and lacks a share of the tokens on both sides.
class SimCut : public Objective {
 public:
  SimCut(double smoothing, double weight, double token_cutoff)
      : smoothing_(smoothing), weight_(weight), token_cutoff_(token_cutoff) {}

  std::vector<std::string> sum_names() const override { return {"loss", "nll", "kl"}; }
  bool applies_loss_scale() const override { return true; }
  void forward_backward(Transformer& model, const Inputs& inputs, at::Tensor& sums,
                        const GradientsReady& ready) const override;

 private:
  double smoothing_;
  double weight_;
  double token_cutoff_;
};

// Summed over the batch's target tokens, without dropout or gradients. Waits for the device.
double negative_log_likelihood(const Transformer& model, const PackedBatch& batch);

}  // namespace attend
