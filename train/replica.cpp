#include "train/replica.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>

#include "core/random.h"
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

bool uses_nccl(const World& world, Backend backend, at::Device device) {
  return backend == Backend::kAuto ? device.is_cuda() && world.size() > 1
                                   : backend == Backend::kNccl;
}

}  // namespace

Replica::Replica(World& world, const Config& config, int64_t vocabulary_size, at::Device device)
    : world_(world),
      config_(config),
      fast_paths_(checked_fast_paths(&world, config, vocabulary_size, device)),
      model_(make_model(world, config, vocabulary_size, fast_paths_.kernels, device)),
      communicator_(uses_nccl(world, config.comm.backend, device) ? make_nccl_communicator(world)
                                                                  : make_mpi_communicator(world)),
      reducer_(world, *communicator_, model_->parameters().buffers().gradients, config.comm),
      optimizer_(config.train, *model_, world, *communicator_, reducer_),
      micro_step_(*model_, config.train.label_smoothing, fast_paths_.graphs,
                  reducer_.bucket_offsets()) {}

at::Tensor Replica::update(int64_t step, const RankBatch& batch) {
  const uint64_t dropout_key = derive_key(
      "dropout", {static_cast<uint64_t>(config_.train.seed), static_cast<uint64_t>(step)});
  const GradientsReady send = [&](int64_t offset) { reducer_.start_from(offset); };

  // Gradients add up over the micro-batches, and leave for the other ranks during the last one. A
  // rank without any adds zeros.
  const at::Tensor sums = at::zeros({2}, at::dtype(at::kDouble).device(model_->device()));
  for (const PackedBatch& micro_batch : batch.micro_batches) {
    const bool is_last = &micro_batch == &batch.micro_batches.back();
    sums.add_(micro_step_.run(micro_batch, dropout_key, is_last ? send : nullptr));
  }
  reducer_.start_from(0);
  communicator_->start(Collective::kAllReduce, sums);
  reducer_.finish();

  // The sum is divided once, by the whole job's tokens, so how it was split does not matter.
  const at::Tensor norm =
      optimizer_.step(learning_rate(config_, step), 1.0 / batch.global_tokens.target);
  return at::cat({sums, norm.view(1)});
}

void Replica::initialize() {
  // Hosts may differ in their C library's last bits, so all take the first rank's values.
  if (world_.is_first()) model_->parameters().initialize(config_.train.seed);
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
  const std::vector<Slot> moments = optimizer_.moments();
  load(folder, manifest, moments);
  optimizer_.restore(moments, manifest.training->adam_updates);
}

void Replica::save(const std::filesystem::path& folder, Manifest manifest,
                   const VocabularyWriter& write_vocabulary) {
  const Parameters& parameters = model_->parameters();
  std::vector<Slot> slots = optimizer_.moments();
  slots.insert(slots.begin(), {kWeights, parameters.buffers().weights});
  manifest.training->adam_updates = optimizer_.updates();
  save_checkpoint(world_, folder, std::move(manifest), parameters.layout(), slots,
                  write_vocabulary);
}

std::string Replica::description() const {
  return fmt::format("{}, {} kernels, {}{}", name_of(model_->parameters().embedding.operand_type()),
                     config_.train.kernels == KernelChoice::kReference ? "reference" : "fused",
                     fast_paths_.graphs ? "CUDA graphs, " : "",
                     uses_nccl(world_, config_.comm.backend, model_->device()) ? "NCCL" : "MPI");
}

}  // namespace attend
