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
  // `sums` are the objective's, which run() adds to. `bucket_offsets` are the GradientExchange's,
  // and `weight_offsets` the WeightGather's.
  ForwardBackward(Transformer& model, const Objective& objective, at::Tensor sums,
                  std::vector<int64_t> bucket_offsets, std::vector<int64_t> weight_offsets = {});

  // From now on run() fills each batch up to one of `shapes`, and replays that shape's graph. The
  // first is the largest, and must have room for any single pair.
  void capture_graphs(std::vector<BatchShape> shapes);
  // Captures them again if they were released.
  void restore_graphs();

  // Adds to the gradients and to the sums. It runs eagerly while there are no graphs.
  void run(const PackedBatch& batch, uint64_t dropout_key, const GradientsReady& ready);

  // All at once: newer LibTorch frees cuBLAS's workspace, which they share, with any one of them.
  void release_graphs();
  int64_t replays() const { return replays_; }

 private:
  // A replay calls no hook, so the pass is captured in segments, each of which needs a new bucket
  // of weights or completes one of gradients. Collectives are awaited and started between them:
  // ranks replay different graphs, so none may hold any.
  struct Segment {
    gpu::Graph graph;
    int64_t needs_until = 0;
    std::optional<int64_t> ready_from;
  };
  struct Capture {
    Inputs inputs;  // on the GPU, where the graphs read them
    std::vector<Segment> segments;
  };

  // On the host.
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
  int64_t replays_ = 0;
};

}  // namespace attend
