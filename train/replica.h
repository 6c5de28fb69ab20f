#pragma once

#include <filesystem>
#include <memory>

#include "checkpoint/joint_checkpoint.h"
#include "comm/communicator.h"
#include "comm/reducer.h"
#include "data/loader.h"
#include "model/transformer.h"
#include "train/micro_step.h"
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

  void initialize();
  void load_weights(const std::filesystem::path& folder, const Manifest& manifest);
  void resume(const std::filesystem::path& folder, const Manifest& manifest);
  void save(const std::filesystem::path& folder, Manifest manifest,
            const VocabularyWriter& write_vocabulary);

  const Transformer& model() const { return *model_; }
  std::string description() const;  // for the log: "bf16, fused kernels, NCCL"

 private:
  void load(const std::filesystem::path& folder, const Manifest& manifest, std::vector<Slot> slots);

  World& world_;
  Config config_;
  FastPaths fast_paths_;
  std::unique_ptr<Transformer> model_;
  std::unique_ptr<Communicator> communicator_;
  Reducer reducer_;
  Optimizer optimizer_;
  MicroStep micro_step_;
};

}  // namespace attend
