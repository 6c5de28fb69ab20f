#include "train/micro_step.h"

#include <algorithm>

namespace attend {

MicroStep::MicroStep(const Transformer& model, double smoothing, bool use_graphs,
                     std::vector<int64_t> bucket_offsets)
    : model_(model),
      smoothing_(smoothing),
      use_graphs_(use_graphs),
      bucket_offsets_(std::move(bucket_offsets)) {}

at::Tensor MicroStep::run(const PackedBatch& batch, uint64_t dropout_key,
                          const GradientsReady& ready) {
  constexpr size_t kMostRecordings = 128;
  const at::Device device = model_.device();
  if (!use_graphs_) {
    return model_.loss(Inputs(batch, dropout_key, device.is_cuda()).to(device), smoothing_, ready);
  }
  const FixedShape shape = fixed_shape_for(batch, model_.config().length_limit());
  Inputs inputs(fill_to(shape, batch), dropout_key, /*pinned=*/true);
  inputs.assume_longest(shape.longest);
  if (const auto found = recordings_.find(shape); found != recordings_.end()) {
    return replay(found->second, inputs, ready);
  }
  // A new shape runs call by call first, which also sets up whatever libraries set up on first use.
  // Recording runs nothing.
  const Inputs on_device = inputs.to(device);
  at::Tensor sums = model_.loss(on_device, smoothing_, ready);
  if (recordings_.size() < kMostRecordings) recordings_.emplace(shape, record(on_device));
  return sums;
}

void MicroStep::release_graphs() {
  recordings_.clear();
  memory_ = {};
}

MicroStep::Recording MicroStep::record(const Inputs& inputs) {
  gpu::release_cached_memory();
  Recording recording{inputs};
  std::vector<Segment>& segments = recording.segments;
  int64_t sent_from = INT64_MAX;
  segments.push_back({gpu::Graph(memory_)});
  recording.sums = model_.loss(inputs, smoothing_, [&](int64_t offset) {
    const auto completed = [&](int64_t bucket) { return bucket >= offset && bucket < sent_from; };
    if (std::ranges::none_of(bucket_offsets_, completed)) return;
    segments.back().graph.end_recording();
    segments.back().ready_from = sent_from = offset;
    segments.push_back({gpu::Graph(memory_)});
  });
  segments.back().graph.end_recording();
  return recording;
}

at::Tensor MicroStep::replay(Recording& recording, const Inputs& inputs,
                             const GradientsReady& ready) {
  recording.inputs.copy_from(inputs);
  for (Segment& segment : recording.segments) {
    segment.graph.replay();
    if (ready) ready(segment.ready_from);
  }
  ++replays_;
  return recording.sums;
}

}  // namespace attend
