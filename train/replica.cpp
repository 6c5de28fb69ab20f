#include "train/replica.h"

#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>

#include "checkpoint/distributed/load.h"
#include "core/base/log.h"
#include "core/base/random.h"
#include "core/base/timing.h"
#include "core/device/flat_tensor.h"
#include "core/device/memory.h"
#include "core/device/precision.h"
#include "model/plan/choose_plan.h"
#include "train/tuning/model_size.h"
#include "train/tuning/training_plan.h"

namespace attend {
namespace {

std::unique_ptr<Transformer> make_model(World& world, const Config& config,
                                        const TokenSpace& tokens, const Optimizer& optimizer,
                                        at::Device device) {
  check_model_fits(world, config, optimizer, tokens, device);  // before the self-check allocates
  auto model = std::make_unique<Transformer>(
      config.model, tokens, training_plan(world, config, tokens.sizes.target, device),
      config.optimizer.freeze, config.comm.shard_optimizer ? world.size() : 1);
  world.together(
      [&] { model->parameters().allocate(device, model->plan().dtype, /*with_gradients=*/true); });
  return model;
}

Partition::Cuts cuts_for(const Optimizer& optimizer) {
  using enum Partition::Cuts;
  if (optimizer.needs_whole_matrices()) return kBetweenMatrices;
  return optimizer.is_elementwise() ? kAnywhere : kBetweenRows;
}

}  // namespace

Replica::Replica(World& world, const Config& config, TrainingMethod method,
                 const TokenSpace& tokens, at::Device device)
    : world_(world),
      config_(config),
      method_(std::move(method)),
      model_(make_model(world, config, tokens, *method_.optimizer, device)),
      partition_(model_->parameters().layout(), {.rank = world.rank(),
                                                 .ranks = world.size(),
                                                 .shard_optimizer = config.comm.shard_optimizer,
                                                 .cuts = cuts_for(*method_.optimizer),
                                                 .bucket_floats = config.comm.bucket_floats()}),
      communicator_(make_communicator(world, config.comm.backend, device)),
      exchange_(*communicator_, partition_, *model_, config.comm),
      gather_(*communicator_, partition_, model_->parameters()),
      optimizer_(*method_.optimizer, config.optimizer, *model_, partition_, *communicator_,
                 gather_),
      results_(at::zeros({std::ssize(method_.objective->sum_names()) + 3},
                         at::dtype(at::kDouble).device(device))),
      sums_(results_.slice(0, 0, -3)),
      gradient_norm_(results_[-3]),
      loss_scale_(results_.slice(0, -2)),
      forward_backward_(*model_, *method_.objective, sums_, exchange_.offsets(),
                        gather_.bucket_offsets()) {
  model_->parameters().on_weights_needed([this](int64_t offset) { gather_.await(offset); });
  ops::FlatBuffers& buffers = model_->parameters().buffers();
  if (buffers.compute_weights.scalar_type() == at::kHalf) {
    buffers.loss_scale = loss_scale_[0];
    set_loss_scale({ops::kFirstLossScale, 0});
  }
  if (device.is_cuda()) warm_up_collectives();
}

PendingResult Replica::step(int64_t number, const RankBatch& batch, double learning_rate,
                            bool samples_softmax) {
  const auto key_for = [&](std::string_view purpose) {
    return derive_key(purpose,
                      {static_cast<uint64_t>(config_.data.seed), static_cast<uint64_t>(number)});
  };
  const uint64_t dropout_key = key_for("dropout");
  std::optional<SoftmaxSample> sample;
  if (samples_softmax) {
    sample.emplace(batch.is_target, model_->tokens().classes, config_.loss.sampled_softmax,
                   key_for("softmax"));
  }
  forward_backward_.set_softmax_sample(std::move(sample));
  const GradientsReady send = [&](int64_t offset) { exchange_.start_from(offset); };

  // Gradients accumulate over the micro-batches, and leave for the other ranks, bucket by bucket,
  // during the last one's backward. A rank without any micro-batch contributes zeros.
  clear(sums_);
  exchange_.begin_step(batch.holds_token);
  ran_out_of_memory_ = !runs_without_oom([&] {
    const timing::Scope phase(timing::phases(), "forward and backward");
    forward_backward_.restore_graphs();
    for (const PackedBatch& micro_batch : batch.micro_batches) {
      const bool is_last = &micro_batch == &batch.micro_batches.back();
      forward_backward_.run(micro_batch, dropout_key, is_last ? send : nullptr);
    }
  });
  // The other ranks are waiting for this rank's buckets, so it must still send them. Element 0 is
  // in the last to leave, and a NaN there makes all ranks skip the step. A NaN in the loss
  // tells this from an fp16 overflow, so that the loss scale is not lowered.
  if (ran_out_of_memory_) {
    release_graphs();  // a bucket's bf16 copy may need their memory
    model_->parameters().buffers().gradients[0].fill_(NAN);
    sums_.fill_(NAN);
  }
  gather_.await();  // for a rank that has run no whole pass
  // Ranks may have started different numbers of buckets. All start the rest first, so that the
  // sums have the same place in every rank's order of collectives.
  exchange_.start_from(0);
  communicator_->start_all_reduce(sums_);
  exchange_.finish();  // the sums too

  // The sum is divided once, by the whole job's tokens, so how it was split does not matter.
  optimizer_.step(learning_rate, 1.0 / batch.global_tokens.target, gradient_norm_);
  if (model_->loss_scale().defined()) {
    ops::update_loss_scale(model_->kernels(), sums_[0], gradient_norm_, loss_scale_);
  }
  return {method_.objective->sum_names(), results_, learning_rate};
}

// NCCL takes device memory when it first runs each kind and size of collective, and cannot have
// what LibTorch has cached. So all of a step's collectives run once now, on zeros.
void Replica::warm_up_collectives() {
  exchange_.finish();
  communicator_->all_reduce(sums_);
  gather_.start();
  gather_.await();
  timing::phases().take();  // so that this wait is not charged to the first step
}

bool Replica::capture_graphs(std::vector<BatchShape> shapes) {
  if (!uses_graphs()) return true;
  const bool fitted =
      runs_without_oom([&] { forward_backward_.capture_graphs(std::move(shapes)); });
  if (!fitted) release_graphs();
  return fitted;
}

void Replica::retry_without_graphs(const std::function<void()>& work) {
  if (runs_without_oom(work)) return;
  if (uses_graphs()) {
    log::info("No memory is left beside the CUDA graphs, which will be captured anew");
  }
  release_graphs();
  work();
}

bool Replica::fits(const PackedBatch& batch) {
  const bool fitted = runs_without_oom([&] {
    const Inputs inputs =
        Inputs(batch, /*dropout_key=*/0, /*pinned=*/false, method_.objective->side_arrays())
            .to(model_->device());
    method_.objective->forward_backward(*model_, inputs, sums_, /*ready=*/{});
  });
  clear(model_->parameters().buffers().gradients);
  empty_cache_and_reset_peak(model_->device());
  return fitted;
}

void Replica::with_moving_average(const std::function<void()>& work) {
  optimizer_.swap_in_moving_average();
  work();
  optimizer_.swap_in_moving_average();
}

void Replica::initialize(const std::function<void(Parameters&)>& amend) {
  start_from([&](Parameters& parameters) {
    parameters.initialize(config_.data.seed, config_.optimizer.branch_init_scale);
    if (amend) amend(parameters);
  });
}

// Hosts may differ in their C library's last bits, so all take rank 0's values.
void Replica::start_from(const std::function<void(Parameters&)>& give_values) {
  Parameters& parameters = model_->parameters();
  world_.on_first_rank([&] { give_values(parameters); });
  communicator_->broadcast(parameters.buffers().weights);
  parameters.refresh_compute_weights();
}

void Replica::resume(const std::filesystem::path& folder, const Manifest& manifest) {
  const std::vector<Slot> slots = state();
  // A moving average may be switched on during a run. It then starts from the weights.
  const bool starts_average = slots.back().name == kMovingAverage &&
                              std::ranges::count(manifest.slots, kMovingAverage) == 0;
  std::vector stored(slots.begin(), slots.end() - (starts_average ? 1 : 0));
  load_checkpoint(world_, *communicator_, partition_, folder, manifest, stored);
  model_->parameters().refresh_compute_weights();
  if (starts_average) slots.back().values.copy_(slots.front().part(slots.back().range));
  optimizer_.set_state(std::span(slots).subspan(1));
  optimizer_.set_applied_steps(manifest.training->applied_steps);
  if (!model_->loss_scale().defined()) return;
  if (manifest.training->loss_scale) return set_loss_scale(*manifest.training->loss_scale);
  log::info("The checkpoint was trained in another precision, and the run goes on in fp16");
}

void Replica::set_loss_scale(LossScale state) {
  loss_scale_[0].fill_(state.scale);
  loss_scale_[1].fill_(state.steps_at_scale);
}

std::optional<LossScale> Replica::loss_scale() const {
  if (!model_->loss_scale().defined()) return {};
  return LossScale{loss_scale_[0].item<double>(), loss_scale_[1].item<int64_t>()};
}

std::vector<Slot> Replica::state() {
  gather_.complete();
  std::vector<Slot> slots = optimizer_.state();
  slots.insert(slots.begin(),
               {kWeights, model_->parameters().buffers().weights, partition_.layout().all()});
  return slots;
}

std::string Replica::description() const {
  const at::ScalarType dtype = model_->plan().dtype;
  const bool pads =
      ops::attention_path(model_->plan(), ops::self_attention_of(config_.model, dtype)) ==
      ops::AttentionPath::kReference;
  const std::string_view precision = config_.runtime.precision == Precision::kTf32 ? "tf32"
                                     : uses_cpu_bf16_gemm(config_.runtime, model_->device())
                                         ? "bf16"
                                         : name_of(dtype);
  return fmt::format("{}, {}, {}{}", precision,
                     config_.runtime.kernels == KernelChoice::kReference ? "reference kernels"
                     : pads ? "fused kernels but reference attention"
                            : "fused kernels",
                     uses_graphs() ? "CUDA graphs, " : "",
                     uses_nccl(world_, config_.comm.backend, model_->device()) ? "NCCL" : "MPI");
}

}  // namespace attend
