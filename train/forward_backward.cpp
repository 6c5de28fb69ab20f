#include "train/forward_backward.h"

#include <c10/util/ScopeExit.h>

#include <algorithm>

namespace attend {

ForwardBackward::ForwardBackward(Transformer& model, const Objective& objective, at::Tensor sums,
                                 bool use_graphs, std::vector<int64_t> bucket_offsets,
                                 std::vector<int64_t> weight_offsets)
    : model_(model),
      objective_(objective),
      sums_(std::move(sums)),
      use_graphs_(use_graphs),
      bucket_offsets_(std::move(bucket_offsets)),
      weight_offsets_(std::move(weight_offsets)) {}

void ForwardBackward::run(const PackedBatch& batch, uint64_t dropout_key,
                          const GradientsReady& ready) {
  const at::Device device = model_.device();
  if (!use_graphs_) {
    const Inputs inputs = Inputs(batch, dropout_key, device.is_cuda()).to(device);
    return objective_.forward_backward(model_, inputs, sums_,
                                       bucket_offsets_.empty() ? nullptr : ready);
  }
  const FixedShape shape = fixed_shape_for(batch, model_.config().length_limit());
  Inputs inputs(fill_to(shape, batch), dropout_key, /*pinned=*/true);
  inputs.assume_longest(shape.longest);
  if (const auto found = captures_.find(shape); found != captures_.end()) {
    found->second.inputs.copy_from(inputs);
    return replay(found->second, ready);
  }
  if (!can_add_capture(shape)) return restart_captures(shape, inputs.to(device), ready);
  // Capturing runs nothing. So a new shape needs no memory but the pool's.
  model_.prepare_positions(shape.longest);
  replay(captures_.emplace(shape, capture(inputs.to(device))).first->second, ready);
}

bool ForwardBackward::can_add_capture(const FixedShape& shape) const {
  constexpr size_t kMostCaptures = 128;  // each holds memory of its own, outside the pool
  if (captures_.empty() || captures_.size() == kMostCaptures) return false;
  // cuBLAS picks its kernels by the shape, so each shape may need some that are not loaded yet.
  if (!gpu::loads_kernels_while_capturing() && !warmed_up_.contains(shape)) return false;
  // A much larger shape would find few of the pool's blocks large enough, and take as much again.
  const auto tokens = [](const FixedShape& of) { return of.source_tokens + of.target_tokens; };
  return tokens(shape) <= tokens(first_shape_) * 5 / 4;
}

// Drops all graphs and their pool, and runs this micro-batch eagerly. That sets up what libraries
// set up on first use, which must not live in the pool, and shows how large the pool has to be.
void ForwardBackward::restart_captures(const FixedShape& shape, const Inputs& inputs,
                                       const GradientsReady& ready) {
  release_graphs();
  gpu::release_cached_memory();
  objective_.forward_backward(model_, inputs, sums_, ready);
  memory_.bytes = gpu::release_cached_memory();
  first_shape_ = shape;
  warmed_up_.insert(shape);
  captures_.emplace(shape, capture(inputs));
}

void ForwardBackward::release_graphs() {
  if (!captures_.empty()) gpu::finish_queued_work();  // one may still be running
  captures_.clear();
  memory_ = {};
}

ForwardBackward::Capture ForwardBackward::capture(const Inputs& inputs) {
  gpu::release_cached_memory();
  Capture captured{inputs};
  std::vector<Segment>& segments = captured.segments;
  int64_t sent_from = INT64_MAX;
  const GradientsReady end_segment = [&](int64_t offset) {
    const auto completed = [&](int64_t bucket) { return bucket >= offset && bucket < sent_from; };
    if (std::ranges::none_of(bucket_offsets_, completed)) return;
    segments.back().graph.end_capture();
    segments.back().ready_from = sent_from = offset;
    segments.push_back({gpu::Graph(memory_)});
  };
  int64_t needed_until = 0;
  const WeightsNeeded awaits = model_.on_weights_needed([&](int64_t offset) {
    const auto is_new = [&](int64_t bucket) { return bucket >= needed_until && bucket < offset; };
    if (needed_until > 0 && std::ranges::any_of(weight_offsets_, is_new)) {
      segments.back().graph.end_capture();
      segments.push_back({gpu::Graph(memory_)});
    }
    segments.back().needs_until = needed_until = std::max(needed_until, offset);
  });
  const auto restore = c10::make_scope_exit([&] { model_.on_weights_needed(awaits); });
  try {
    segments.push_back({gpu::Graph(memory_)});
    objective_.forward_backward(model_, inputs, sums_,
                                bucket_offsets_.empty() ? nullptr : end_segment);
    segments.back().graph.end_capture();
    segments.back().ready_from = 0;
  } catch (...) {
    // The last one first: CUDA lets no graph be destroyed while another is being captured.
    if (!segments.empty()) segments.pop_back();
    throw;
  }
  return captured;
}

void ForwardBackward::replay(Capture& captured, const GradientsReady& ready) {
  for (Segment& segment : captured.segments) {
    model_.need_weights(segment.needs_until);
    segment.graph.replay();
    if (ready && segment.ready_from) ready(*segment.ready_from);
  }
  ++replays_;
}

}  // namespace attend
