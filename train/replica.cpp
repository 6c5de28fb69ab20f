#include "train/replica.h"

#include <ATen/ops/zeros.h>

#include <cmath>
#include <cstring>

#include "checkpoint/distributed/load.h"
#include "core/base/log.h"
#include "core/base/random.h"
#include "core/base/timing.h"
#include "core/device/flat_tensor.h"
#include "core/device/gpu.h"
#include "train/hardware.h"
#include "train/schedule.h"

namespace attend {
namespace {

std::unique_ptr<Transformer> make_model(World& world, const Config& config, int64_t vocabulary_size,
                                        const kernels::Kernels& kernels, at::Device device) {
  auto model = std::make_unique<Transformer>(config.model, vocabulary_size, kernels);
  world.together([&] {
    model->parameters().allocate(device, choose_precision(config.train.precision, device),
                                 /*with_gradients=*/true);
  });
  return model;
}

// Runs `work`, and tells whether it got through without an allocation failing.
bool finds_memory(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  } catch (const c10::OutOfMemoryError&) {
    return false;
  } catch (const c10::AcceleratorError& error) {
    if (error.get_error_code() != gpu::kOutOfMemory) throw;
    return false;
  } catch (const c10::Error& error) {  // the CPU's allocator and cuBLAS have no type for it
    const auto says = [&](const char* words) { return std::strstr(error.what(), words); };
    if (!says("can't allocate memory") && !says("CUBLAS_STATUS_ALLOC_FAILED")) throw;
    return false;
  }
}

}  // namespace

Replica::Replica(World& world, const Config& config, int64_t vocabulary_size, at::Device device)
    : world_(world),
      config_(config),
      fast_paths_(checked_fast_paths(&world, config, vocabulary_size, device)),
      model_(make_model(world, config, vocabulary_size, fast_paths_.kernels, device)),
      communicator_(make_communicator(world, config.comm.backend, device)),
      reducer_(world, *communicator_, model_->parameters().buffers().gradients, config.comm),
      optimizer_(config.train, *model_, world, *communicator_, reducer_),
      results_(at::zeros({3}, at::dtype(at::kDouble).device(device))),
      forward_backward_(*model_, config.train.label_smoothing, results_.slice(0, 0, 2),
                        fast_paths_.graphs, reducer_.bucket_offsets()) {
  if (device.is_cuda()) connect();
}

// NCCL takes device memory when it first runs each kind and size of collective, and cannot have
// what LibTorch has cached. So all of a step's run once now, on zeros.
void Replica::connect() {
  reducer_.finish();
  communicator_->run(Collective::kAllReduce, results_);
  reducer_.gather(model_->parameters().buffers().weights);
  timing::phases().take();  // that wait was no step's
}

at::Tensor Replica::update(int64_t step, const RankBatch& batch) {
  const uint64_t dropout_key = derive_key(
      "dropout", {static_cast<uint64_t>(config_.train.seed), static_cast<uint64_t>(step)});
  const GradientsReady send = [&](int64_t offset) { reducer_.start_from(offset); };

  // Gradients add up over the micro-batches, and leave for the other ranks during the last one. A
  // rank without any adds zeros.
  clear(results_);
  const at::Tensor sums = results_.slice(0, 0, 2);
  ran_out_of_memory_ = !finds_memory([&] {
    const timing::Scope phase(timing::phases(), "forward and backward");
    for (const PackedBatch& micro_batch : batch.micro_batches) {
      const bool is_last = &micro_batch == &batch.micro_batches.back();
      forward_backward_.run(micro_batch, dropout_key, is_last ? send : nullptr);
    }
  });
  // The others are waiting for this rank's buckets. A NaN in the last makes them all skip the
  // update.
  if (ran_out_of_memory_) {
    release_graphs();  // a bucket may need memory to travel in
    model_->parameters().buffers().gradients[0].fill_(NAN);
  }
  reducer_.start_from(0);
  communicator_->start(Collective::kAllReduce, sums);
  reducer_.finish();

  // The sum is divided once, by the whole job's tokens, so how it was split does not matter.
  optimizer_.step(learning_rate(config_, step), 1.0 / batch.global_tokens.target, results_[2]);
  return results_.clone();
}

void Replica::with_room(const std::function<void()>& work) {
  if (finds_memory(work)) return;
  if (uses_graphs())
    log::info("No memory is left beside the CUDA graphs, which will be captured anew");
  release_graphs();
  work();
}

bool Replica::fits(const PackedBatch& batch) {
  const bool fitted = finds_memory([&] {
    model_->loss(Inputs(batch, /*dropout_key=*/0).to(model_->device()),
                 config_.train.label_smoothing);
  });
  model_->parameters().buffers().gradients.zero_();
  forget_setup_memory(model_->device());
  return fitted;
}

void Replica::initialize() {
  // Hosts may differ in their C library's last bits, so all take rank 0's values.
  world_.on_first_rank([&] { model_->parameters().initialize(config_.train.seed); });
  const at::Tensor& weights = model_->parameters().buffers().weights;
  communicator_->add_up(weights);
  model_->parameters().assign(weights);
}

void Replica::load(const std::filesystem::path& folder, const Manifest& manifest,
                   std::vector<Slot> slots) {
  Parameters& parameters = model_->parameters();
  slots.push_back({kWeights, parameters.buffers().weights});
  load_checkpoint(world_, *communicator_, folder, manifest, parameters.layout(), slots);
  parameters.assign(parameters.buffers().weights);
}

void Replica::load_weights(const std::filesystem::path& folder, const Manifest& manifest) {
  load(folder, manifest, {});
}

void Replica::resume(const std::filesystem::path& folder, const Manifest& manifest) {
  std::vector<Slot> stored = optimizer_.state();
  std::erase_if(stored, [&](const Slot& slot) {
    return slot.name == kMovingAverage && std::ranges::count(manifest.slots, slot.name) == 0;
  });
  load(folder, manifest, stored);
  optimizer_.restore(stored, manifest.training->applied_steps);
}

std::vector<Slot> Replica::state() {
  // Gathering the moments communicates, and so cannot be tried twice. Taking its memory can.
  if (const at::Tensor& weights = model_->parameters().buffers().weights;
      reducer_.is_sharded() && uses_graphs()) {
    with_room(
        [&] { weights.new_empty({config_.train.moving_average > 0 ? 3 : 2, weights.numel()}); });
  }
  std::vector<Slot> slots = optimizer_.state();
  slots.insert(slots.begin(), {kWeights, model_->parameters().buffers().weights});
  return slots;
}

std::string Replica::description() const {
  const at::ScalarType dtype = model_->parameters().embedding.compute_type();
  const bool pads = self_attention_path(model_->kernels(), config_.model, dtype) ==
                    ops::AttentionPath::kReference;
  return fmt::format("{}, {}, {}{}",
                     config_.train.precision == Precision::kTf32 ? "tf32" : name_of(dtype),
                     config_.train.kernels == KernelChoice::kReference ? "reference kernels"
                     : pads ? "fused kernels but reference attention"
                            : "fused kernels",
                     fast_paths_.graphs ? "CUDA graphs, " : "",
                     uses_nccl(world_, config_.comm.backend, model_->device()) ? "NCCL" : "MPI");
}

}  // namespace attend
