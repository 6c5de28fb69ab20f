#include "train/forward_backward.h"

#include <c10/util/ScopeExit.h>

#include <algorithm>

namespace attend {

ForwardBackward::ForwardBackward(Transformer& model, const Objective& objective, at::Tensor sums,
                                 std::vector<int64_t> bucket_offsets,
                                 std::vector<int64_t> weight_offsets)
    : model_(model),
      objective_(objective),
      sums_(std::move(sums)),
      bucket_offsets_(std::move(bucket_offsets)),
      weight_offsets_(std::move(weight_offsets)) {}

Inputs ForwardBackward::filled_inputs(const PackedBatch& batch, const BatchShape& shape,
                                      uint64_t dropout_key) const {
  Inputs inputs(fill_to(shape, batch), dropout_key, /*pinned=*/true, objective_.side_arrays(),
                sample_);
  inputs.assume_longest(shape.longest);
  return inputs;
}

void ForwardBackward::run(const PackedBatch& batch, uint64_t dropout_key,
                          const GradientsReady& ready) {
  const at::Device device = model_.device();
  if (captures_.empty()) {
    const Inputs inputs =
        Inputs(batch, dropout_key, device.is_cuda(), objective_.side_arrays(), sample_).to(device);
    return objective_.forward_backward(model_, inputs, sums_,
                                       bucket_offsets_.empty() ? nullptr : ready);
  }
  if (const auto shape = tightest_for(batch.shape(), shapes_)) {
    Capture& captured = captures_.at(*shape);
    captured.inputs.copy_from(filled_inputs(batch, *shape, dropout_key));
    return replay(captured, ready);
  }
  // A rare batch, larger than any that was foreseen. Dropout does not depend on the cut.
  const int64_t pairs = batch.source.sentences();
  TORCH_CHECK(pairs > 1, "no CUDA graph has room for this pair");
  run(batch.part({0, pairs / 2}), dropout_key, /*ready=*/{});
  run(batch.part({pairs / 2, pairs}), dropout_key, ready);
}

void ForwardBackward::capture_graphs(std::vector<BatchShape> shapes) {
  release_graphs();
  shapes_ = std::move(shapes);
  restore_graphs();
}

void ForwardBackward::set_softmax_sample(std::optional<SoftmaxSample> sample) {
  constexpr double kHeadroom = 1.1;  // steps differ by a few percent in their number of targets
  const auto width_of = [](const std::optional<SoftmaxSample>& one) {
    return one ? one->width() : 0;
  };
  const int64_t captured = width_of(sample_);
  if (sample && !shapes_.empty())
    sample->widen_to(sample->width() <= captured ? captured : kHeadroom * sample->width());
  if (width_of(sample) != captured) release_graphs();
  sample_ = std::move(sample);
}

void ForwardBackward::restore_graphs() {
  if (!captures_.empty() || shapes_.empty()) return;
  const auto only_filler = [&](const BatchShape& shape) {  // which adds nothing to the gradients
    return filled_inputs({}, shape, /*dropout_key=*/0).to(model_.device());
  };
  // An eager pass sets up what libraries set up on first use, which must not live in the pool. That
  // of the largest shape also shows how large the pool has to be. cuBLAS picks its kernels by the
  // shape, so where those cannot be loaded during a capture, each shape needs such a pass.
  const size_t eager_passes = gpu::loads_kernels_while_capturing() ? 1 : shapes_.size();
  gpu::release_cached_memory();
  for (const BatchShape& shape : std::span(shapes_).first(eager_passes)) {
    objective_.forward_backward(model_, only_filler(shape), sums_, /*ready=*/{});
    memory_.bytes = std::max(memory_.bytes, gpu::release_cached_memory());
  }
  for (const BatchShape& shape : shapes_) captures_.emplace(shape, capture(only_filler(shape)));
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
  const WeightsNeeded awaits = model_.parameters().on_weights_needed([&](int64_t offset) {
    const auto is_new = [&](int64_t bucket) { return bucket >= needed_until && bucket < offset; };
    if (needed_until > 0 && std::ranges::any_of(weight_offsets_, is_new)) {
      segments.back().graph.end_capture();
      segments.push_back({gpu::Graph(memory_)});
    }
    segments.back().needs_until = needed_until = std::max(needed_until, offset);
  });
  const auto restore = c10::make_scope_exit([&] { model_.parameters().on_weights_needed(awaits); });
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
    model_.parameters().need_weights(segment.needs_until);
    segment.graph.replay();
    if (ready && segment.ready_from) ready(*segment.ready_from);
  }
  ++replays_;
}

}  // namespace attend
