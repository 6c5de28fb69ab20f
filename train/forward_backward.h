#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/device/gpu.h"
#include "model/fixed_shape.h"
#include "model/loss/objective.h"

namespace attend {

// Forward and backward over one micro-batch, eagerly or as CUDA graphs. With few tokens a GPU
// finishes the step's hundreds of kernels faster than the host can launch them one by one.
//
// All graphs are captured at once, before training. A capture takes about three steps' time, and
// one on any rank would hold up all the others.
class ForwardBackward {
 public:
  // `sums` is fp64, with one element for each of the objective's sum_names(), and run() adds to it.
  // `bucket_offsets` are GradientExchange::offsets(), and `weight_offsets` are
  // WeightGather::bucket_offsets(). Graphs are split into segments at both.
  ForwardBackward(Transformer& model, const Objective& objective, at::Tensor sums,
                  std::vector<int64_t> bucket_offsets, std::vector<int64_t> weight_offsets = {});

  // From now on run() pads each batch up to one of `shapes`, and replays that shape's graph. The
  // first shape is the largest, and must have room for any single pair.
  void capture_graphs(std::vector<BatchShape> shapes);
  // The softmax of later calls of run() is over `sample`, or without one over all pieces. This
  // frees graphs that have another kind of softmax, or too few columns for this sample.
  void set_softmax_sample(std::optional<SoftmaxSample> sample);
  const std::optional<SoftmaxSample>& softmax_sample() const { return sample_; }
  // Captures the graphs again if release_graphs() has freed them.
  void restore_graphs();

  // Adds the micro-batch's gradients to the model's, and its losses to `sums`. Backward calls
  // `ready`, which may be empty, as it completes gradients. Without graphs the pass runs eagerly.
  void run(const PackedBatch& batch, uint64_t dropout_key, const GradientsReady& ready);

  // Frees all graphs at once: they share cuBLAS's workspace, which newer LibTorch frees with any
  // one of them.
  void release_graphs();
  int64_t replays() const { return replays_; }

 private:
  // A replay calls no hook, so the pass is captured in segments. A segment ends where the pass
  // needs a new bucket of weights or completes a bucket of gradients. Collectives are awaited and
  // started between segments: ranks replay different graphs, so no graph may hold a collective.
  struct Segment {
    gpu::Graph graph;
    int64_t needs_until = 0;            // the segment reads the weights below this flat offset
    std::optional<int64_t> ready_from;  // afterwards gradients are complete from this offset on
  };
  struct Capture {
    Inputs inputs;  // on the GPU, where the graphs read them
    std::vector<Segment> segments;
  };

  // Returns `batch` padded up to `shape`, in pinned host memory.
  Inputs filled_inputs(const PackedBatch& batch, const BatchShape& shape,
                       uint64_t dropout_key) const;
  Capture capture(const Inputs& inputs);
  void replay(Capture& captured, const GradientsReady& ready);

  Transformer& model_;
  const Objective& objective_;
  at::Tensor sums_;
  std::vector<int64_t> bucket_offsets_;
  std::vector<int64_t> weight_offsets_;
  gpu::GraphMemory memory_;  // shared, since the captures never run at once
  std::vector<BatchShape> shapes_;
  std::map<BatchShape, Capture> captures_;
  std::optional<SoftmaxSample> sample_;  // with graphs, as wide as they were captured for
  int64_t replays_ = 0;
};

}  // namespace attend
