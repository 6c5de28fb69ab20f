#pragma once

#include <filesystem>
#include <memory>

#include "checkpoint/manifest.h"
#include "comm/communicator.h"
#include "comm/reducer.h"
#include "data/loader.h"
#include "model/transformer.h"
#include "train/forward_backward.h"
#include "train/optimizer.h"
#include "train/self_check.h"

namespace attend {

// One rank's copy of the model, and all that keeps it in step with the other ranks' copies. Every
// method is called by all ranks together.
class Replica {
 public:
  Replica(World& world, const Config& config, int64_t vocabulary_size, at::Device device);

  // One update. Returns, on the device and without waiting for it, fp64 [3]: the summed loss, the
  // summed negative log-likelihood, and the gradient's norm.
  at::Tensor update(int64_t step, const RankBatch& batch);
  // Whether this rank did so in the last update. All ranks have then skipped it.
  bool ran_out_of_memory() const { return ran_out_of_memory_; }

  // Whether forward and backward over `batch` find enough memory. This rank may call it alone.
  bool fits(const PackedBatch& batch);
  bool uses_graphs() const { return fast_paths_.graphs; }
  void release_graphs() { forward_backward_.release_graphs(); }
  // Runs `work`, and if it finds no memory beside the graphs', once more without them. This rank
  // may call it alone, and `work` must not communicate.
  void with_room(const std::function<void()>& work);
  AttentionChoice attention() const { return fast_paths_.attention; }

  void initialize();
  void load_weights(const std::filesystem::path& folder, const Manifest& manifest);
  void resume(const std::filesystem::path& folder, const Manifest& manifest);

  // What a checkpoint holds: the weights, then the optimizer's slots.
  std::vector<Slot> state();
  int64_t applied_steps() const { return optimizer_.updates(); }

  Communicator& communicator() { return *communicator_; }
  const Transformer& model() const { return *model_; }
  std::string description() const;  // for the log: "bf16, fused kernels, NCCL"

 private:
  void connect();
  void load(const std::filesystem::path& folder, const Manifest& manifest, std::vector<Slot> slots);

  World& world_;
  Config config_;
  FastPaths fast_paths_;
  std::unique_ptr<Transformer> model_;
  std::unique_ptr<Communicator> communicator_;
  Reducer reducer_;
  Optimizer optimizer_;
  at::Tensor results_;  // what update() returns a copy of; graphs add to it
  ForwardBackward forward_backward_;
  bool ran_out_of_memory_ = false;
};

}  // namespace attend
