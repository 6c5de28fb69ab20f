#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <functional>
#include <future>
#include <optional>

#include "checkpoint/distributed/slot.h"
#include "checkpoint/model_files.h"
#include "comm/partition.h"
#include "comm/world.h"
#include "core/base/files.h"

namespace attend {

// Writes checkpoints in the background, from a snapshot. First a thread on each rank writes that
// rank's share as one shard into a staging folder. Then a thread on rank 0 completes the folder and
// renames it, so that the checkpoint appears whole or not at all. The threads never communicate:
// the ranks move from stage to stage together, in advance().
class Saver {
 public:
  Saver(World& world, const Partition& partition, VocabularyWriter write_vocabulary);

  // Begins a save, and returns once the slots are copied. slots[0] must be the weights. `when_safe`
  // runs on rank 0's writer thread, after the checkpoint has appeared. No other save may be in
  // progress.
  void start(const fs::path& folder, Manifest manifest, const std::vector<Slot>& slots,
             std::function<void()> when_safe);

  bool in_progress() const { return stage_ != Stage::kIdle; }  // the same on all ranks
  bool is_working_here() const;  // this rank's thread is busy, so advance() would wait

  // advance() waits for the present stage and begins the next, and finish() waits for the whole
  // save. All ranks call them together. Both throw a JointError if a write failed, or if the ranks'
  // weights differ.
  void advance();
  void finish();

 private:
  enum class Stage { kIdle, kWritingShards, kPublishing };

  void take_snapshot(const std::vector<Slot>& slots);
  void write_own_shard();
  void start_publishing();

  World& world_;
  const Partition& partition_;
  VocabularyWriter write_vocabulary_;
  std::vector<at::Tensor> snapshot_;  // on the host, and kept: fresh memory is slow to touch

  Stage stage_ = Stage::kIdle;
  fs::path folder_;
  Manifest manifest_;
  std::function<void()> when_safe_;
  std::optional<StagingFolder> staging_;
  FileRecord shard_;
  std::string replica_hash_;  // of this rank's copy of the weights, to compare across ranks
  std::future<void> work_;    // last, so that its destructor waits before other members go
};

}  // namespace attend
