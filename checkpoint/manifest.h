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

// Why a checkpoint was saved. kScheduled: by step, by epoch, or at the end of the run. kRecovery:
// by the clock or on a signal. kBest: only because its validation is the best so far. kAverage and
// kImported mark models from attend average and attend import. Only scheduled checkpoints are
// averaged and counted by `keep`, so a preemption changes no model.
enum class CheckpointKind { kScheduled, kRecovery, kAverage, kImported, kBest };

std::string name_of(CheckpointKind kind);

// The names of slots. A slot holds one fp32 value for each parameter: the weights, their EMA, or a
// kind of optimizer state, which the optimizer names.
inline constexpr const char* kWeights = "weights";
inline constexpr const char* kMovingAverage = "moving_average";

// The rows of a tensor that one shard file holds, as the HDF5 dataset /SLOT/NAME for each slot.
struct RowSlice {
  int64_t shard;
  Range rows;
};

struct StoredTensor {
  std::string name;
  Shape shape;
  std::vector<RowSlice> slices;
  bool is_frozen = false;  // a frozen tensor is stored only in the slot kWeights
};

// A step's validation, on the set that train.best_on names.
struct Validated {
  double nll;   // the negative log-likelihood for each target token
  double cost;  // the metric of train.best_by, lower being better: nll, -BLEU or -chrF
};

// What the trainer's decisions to validate and to stop depend on.
struct StoppingState {
  double lowest_valid_cost = INFINITY;  // the best Validated::cost so far
  int64_t stale_validations = 0;        // validations since the best one
  int64_t skipped_in_a_row = 0;         // consecutive steps whose gradient was not finite
  bool is_validated = false;            // the present step has been validated
  int64_t comparable_from = 0;          // validations before this step used another set or metric

  double recent_loss = INFINITY;  // the training loss, smoothed over the last steps
  double lowest_recent_loss = INFINITY;
  int64_t blown_up_steps = 0;   // consecutive steps with recent_loss far above its lowest
  int64_t high_loss_steps = 0;  // consecutive steps whose unsmoothed loss was that high

  // Records a validation. Returns whether its cost is a new best, which a NaN never is.
  bool count_validation(double cost) {
    const bool has_fallen = cost < lowest_valid_cost;
    if (has_fallen) lowest_valid_cost = cost;
    stale_validations = has_fallen ? 0 : stale_validations + 1;
    return has_fallen;
  }
  // Whether early stopping is due. A `patience` of 0 never stops.
  bool is_out_of_patience(int64_t patience) const {
    return patience > 0 && stale_validations >= patience;
  }
};

// The sums of Objective::sum_names() over the steps since the last log line, without skipped steps.
struct UnreportedSums {
  std::vector<double> sums;
  int64_t target_tokens = 0;
};

// The state of dynamic loss scaling in an fp16 run: see model/ops/loss_scale.h.
struct LossScale {
  double scale;
  int64_t steps_at_scale;
};

// What a run needs, beside the tensors, to go on.
struct TrainingState {
  DataPosition position;
  int64_t applied_steps = 0;  // the steps so far, less those that were skipped
  std::string data_hash;
  int random_version = 0;  // the kRandomVersion of the build that trained
  AttentionChoice attention = AttentionChoice::kAuto;  // what the run chose on a GPU, if it has
  StoppingState stopping;
  std::string validation_hash;  // of the text that train.best_on names; older checkpoints lack it
  UnreportedSums unreported;
  std::optional<LossScale> loss_scale;
  double seconds = 0;  // that the run has taken up to this step, over all its starts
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
  std::optional<Validated> validated;   // if the run validated at this step
  std::vector<int64_t> averaged_steps;  // of the checkpoints that an average was made of

  // The files, and what they hold. Saving fills these fields in.
  std::vector<std::string> slots;
  std::vector<StoredTensor> tensors;
  std::vector<FileRecord> shards;
  FileRecord index;  // model.h5: see write_index()
  std::vector<FileRecord> vocabulary_files;

  static bool exists_in(const std::filesystem::path& folder);
  static Manifest read(const std::filesystem::path& folder);
  void write(const std::filesystem::path& folder) const;

  // Returns a hash of the shards' checksums. It changes with any weight, but no shard is read for
  // it.
  std::string identity() const;

  // Returns a layout with the tensors end to end, for callers that have no Transformer to lay them
  // out. Files store no roles, so embeddings count as matrices here.
  FlatLayout layout() const;
  // Like layout(), but with the unused rows that shape_in_use() leaves out.
  FlatLayout stored_layout() const;
  // Throws an InputError unless every file has its recorded size and checksum.
  void verify(const std::filesystem::path& folder) const;
  void verify_all_but_shards(const std::filesystem::path& folder) const;
  void verify_vocabulary(const std::filesystem::path& folder) const;
};

}  // namespace attend
