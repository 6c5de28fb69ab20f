#pragma once

#include <filesystem>
#include <memory>

#include "checkpoint/manifest.h"
#include "comm/communicator.h"
#include "comm/partition.h"
#include "data/stream/loader.h"
#include "model/transformer.h"
#include "train/forward_backward.h"
#include "train/gradient_exchange.h"
#include "train/method.h"
#include "train/optim/distributed_optimizer.h"
#include "train/step_result.h"

namespace attend {

// Data parallelism: one rank's copy of the model, and all that keeps it equal to the other ranks'
// copies. Methods that change it are called by all ranks together, unless they say otherwise.
class Replica {
 public:
  Replica(World& world, const Config& config, TrainingMethod method, const TokenSpace& tokens,
          at::Device device);

  // One update: forward and backward with gradient accumulation over the micro-batches, the
  // gradients' sum over the ranks, and the optimizer. `number` counts from 1. With CUDA graphs, and
  // with Adam and NCCL or on one rank, this returns without waiting for the GPU. If
  // `samples_softmax`, the loss is over the step's targets and train.sampled_softmax other pieces.
  PendingResult step(int64_t number, const RankBatch& batch, double learning_rate,
                     bool samples_softmax = false);
  // How many pieces the last step scored each token against.
  int64_t softmax_columns() const {
    const std::optional<SoftmaxSample>& sample = forward_backward_.softmax_sample();
    return sample ? sample->width() : model_->tokens().classes;
  }
  // Whether this rank ran out of memory in the last step. All ranks have then skipped that step.
  bool ran_out_of_memory() const { return ran_out_of_memory_; }

  // Whether forward and backward over `batch` find enough memory. This rank may call it alone.
  bool fits(const PackedBatch& batch);
  bool uses_graphs() const { return model_->plan().cuda_graphs; }
  // Later steps replay graphs of these shapes, the first of which is the largest. Until then they
  // run eagerly. Returns whether there was memory enough. This rank may call it alone.
  bool capture_graphs(std::vector<BatchShape> shapes);
  // Frees the graphs' memory. The next step captures the graphs anew.
  void release_graphs() { forward_backward_.release_graphs(); }
  // Runs `work`, and if it finds no memory beside the graphs' pool, once more without the graphs.
  // This rank may call it alone, and `work` must not communicate.
  void retry_without_graphs(const std::function<void()>& work);

  // Runs `work` with the weights' EMA in the place of the weights, between two steps.
  void with_moving_average(const std::function<void()>& work);

  // Three ways to give the weights their first values: at random, from `give_values`, or from a
  // checkpoint. Only rank 0 calls `give_values`, and the other ranks get its result. `amend` may
  // change the random values.
  void initialize(const std::function<void(Parameters&)>& amend = {});
  void start_from(const std::function<void(Parameters&)>& give_values);
  void resume(const std::filesystem::path& folder, const Manifest& manifest);
  // Returns what this rank holds of a checkpoint: the weights, then the optimizer's state. The
  // Slots view the live buffers, except that sharded state is copied.
  std::vector<Slot> state();
  std::optional<LossScale> loss_scale() const;  // empty unless training in fp16
  int64_t applied_steps() const { return optimizer_.applied_steps(); }

  // With a sharded optimizer, new weights may still be arriving. The model's passes wait for them,
  // and so does state().
  const Transformer& model() const { return *model_; }
  const Partition& partition() const { return partition_; }
  Communicator& communicator() { return *communicator_; }
  AttentionChoice attention() const { return model_->plan().attention; }
  std::string description() const;  // for the log: "bf16, fused kernels, NCCL"

 private:
  void set_loss_scale(LossScale state);
  void warm_up_collectives();

  World& world_;
  Config config_;
  TrainingMethod method_;
  std::unique_ptr<Transformer> model_;
  Partition partition_;
  std::unique_ptr<Communicator> communicator_;
  GradientExchange exchange_;
  WeightGather gather_;
  DistributedOptimizer optimizer_;
  // fp64, on the device, at a fixed address that graphs can add to. sums_, gradient_norm_ and
  // loss_scale_ are consecutive views of results_.
  at::Tensor results_;
  at::Tensor sums_;
  at::Tensor gradient_norm_;
  at::Tensor loss_scale_;  // the state of ops::update_loss_scale(); zero if there is no scale
  ForwardBackward forward_backward_;
  bool ran_out_of_memory_ = false;
};

}  // namespace attend
