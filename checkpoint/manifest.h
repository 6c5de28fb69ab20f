#pragma once

#include <cmath>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/base/file_record.h"
#include "core/config/config.h"
#include "core/data_position.h"
#include "core/flat_layout.h"
#include "core/text_profile.h"

namespace attend {

// Scheduled checkpoints come by step or epoch and at the end; recovery ones by the clock or a
// signal. Only the former are averaged and counted by `keep`, so a preemption changes no model.
// kBest is one that is saved only because its validation is the best so far.
enum class CheckpointKind { kScheduled, kRecovery, kAverage, kImported, kBest };

std::string name_of(CheckpointKind kind);

// A slot is one fp32 value for each parameter. The optimizer names slots of its own beside these.
inline constexpr const char* kWeights = "weights";
inline constexpr const char* kMovingAverage = "moving_average";

// Some rows of a tensor. The shard holds them as the dataset /SLOT/NAME, for each slot.
struct RowSlice {
  int64_t shard;
  Range rows;
};

struct StoredTensor {
  std::string name;
  Shape shape;
  std::vector<RowSlice> slices;
  bool is_frozen = false;  // it then has no slot but the weights
};

// A step's validation, on the set that train.best_on names.
struct Validated {
  double nll;
  double cost;  // what train.best_by names, such that lower is better: the loss, or minus a score
};

// What the trainer's decisions to validate and to stop depend on.
struct StoppingState {
  double lowest_valid_cost = INFINITY;  // see Validated
  int64_t stale_validations = 0;        // since the one with that cost
  int64_t skipped_in_a_row = 0;         // steps whose gradient was not finite
  bool is_validated = false;            // the present step
  int64_t comparable_from = 0;          // validations before this step were of something else

  double recent_loss = INFINITY;  // in training, smoothed over the last steps
  double lowest_recent_loss = INFINITY;
  int64_t blown_up_steps = 0;   // in a row, with recent_loss far above its lowest
  int64_t high_loss_steps = 0;  // in a row, with a loss of their own that high, which comes sooner

  // Returns whether a validation with this cost is a new best, which a NaN never is.
  bool count_validation(double cost) {
    const bool has_fallen = cost < lowest_valid_cost;
    if (has_fallen) lowest_valid_cost = cost;
    stale_validations = has_fallen ? 0 : stale_validations + 1;
    return has_fallen;
  }
  bool has_run_out_of(int64_t patience) const {
    return patience > 0 && stale_validations >= patience;
  }
};

// The objective's sums over the steps since the last report, those that were skipped aside.
struct UnreportedSums {
  std::vector<double> sums;
  int64_t target_tokens = 0;
};

// Of a run in fp16: see model/ops/loss_scale.h.
struct LossScale {
  double scale;
  int64_t steps_at_scale;
};

// What a run needs, beside the tensors, to go on.
struct TrainingState {
  DataPosition position;
  int64_t applied_steps = 0;  // the step, less the skipped steps
  std::string data_hash;
  int random_version = 0;
  AttentionChoice attention = AttentionChoice::kAuto;  // what the run chose on a GPU, if it has
  StoppingState stopping;
  std::string validation_hash;  // of the text that train.best_on names; older checkpoints lack it
  UnreportedSums unreported;
  std::optional<LossScale> loss_scale;
};

// manifest.json of a checkpoint or an averaged model.
struct Manifest {
  CheckpointKind kind = CheckpointKind::kScheduled;
  int64_t step = 0;
  Config config;
  int64_t vocabulary_size = 0;
  std::string vocabulary_fingerprint;
  TextProfile text;
  std::optional<TrainingState> training;
  std::optional<Validated> validated;  // if the run validated at this step
  std::vector<int64_t> averaged_steps;

  // How it is stored; saving fills these in.
  std::vector<std::string> slots;
  std::vector<StoredTensor> tensors;
  std::vector<FileRecord> shards;
  FileRecord index;
  std::vector<FileRecord> vocabulary_files;

  static bool exists_in(const std::filesystem::path& folder);
  static Manifest read(const std::filesystem::path& folder);
  void write(const std::filesystem::path& folder) const;

  // Changes with any of the weights, and reads none of them.
  std::string identity() const;

  // The tensors end to end, for those who have no model to lay them out. Files store no roles, so
  // embeddings count as matrices here.
  FlatLayout layout() const;
  FlatLayout stored_layout() const;  // with the rows that shape_in_use() leaves out
  // Throws an InputError unless every file has its recorded size and checksum.
  void verify(const std::filesystem::path& folder) const;
  void verify_all_but_shards(const std::filesystem::path& folder) const;
  void verify_vocabulary(const std::filesystem::path& folder) const;
};

}  // namespace attend
