#pragma once

#include <optional>
#include <span>
#include <string>

#include "checkpoint/manifest.h"
#include "checkpoint/run_folder.h"
#include "core/config/config.h"
#include "core/config/train_request.h"
#include "data/dataset.h"
#include "model/transformer.h"
#include "train/auto/rules.h"
#include "train/method.h"
#include "train/run/run_settings.h"
#include "train/run_length.h"

namespace attend {

// Returns `config`, with model.tied_embeddings=target if the data has a vocabulary for each side
// and `config` would share one table between the sides. Throws an InputError instead if the sharing
// was asked for: by `overrides`, the command line's settings, or as tied_embeddings=inputs.
Config with_tables_for(const Dataset& data, Config config, std::span<const std::string> overrides);

// Throws an InputError if the data lacks what the config needs, or has a sentence for which the
// model has no positions.
void check_data_fits(const Config& config, const Dataset& data);

// An `attend train` command, with its config and data loaded, and checked against what the run
// folder holds.
struct Job {
  // Changes no file. Throws an InputError that says what does not fit. `settings` are those of
  // settings_for(request), and `hardware` matters only to a new run of the recipe auto.
  Job(const TrainRequest& request, RunSettings settings, const Hardware& hardware);
  explicit Job(const TrainRequest& request) : Job(request, settings_for(request), {}) {}

  // Throws an InputError that says what differs between this job and a checkpoint of its run.
  void check_resumable(const StoredModel& checkpoint) const;

  // The validation sets that train.best_on names, and their hash. They decide early stopping, the
  // best checkpoint and the length penalty.
  std::vector<const ValidationSet*> deciding_sets() const;
  std::string validation_hash() const;
  RunLength length() const { return {config, data.training()}; }
  TokenSpace tokens() const { return data.vocabularies().token_space(config.model); }
  FlatLayout layout() const { return layout_of(config.model, tokens(), config.optimizer.freeze); }

  Config config;
  RunOrigin origin;
  TrainingMethod method;
  Dataset data;
  RunFolder run;
  // Describes both the data and the text that the weights were trained on before. Two exceptions:
  // only the data says whether a tag is needed, and `text.sources` lacks the data's sources, which
  // the Trainer adds.
  TextProfile text;
  int64_t newest_step = 0;  // of the run's newest checkpoint, damaged or not; 0 if none
  AttentionChoice kept_attention = AttentionChoice::kAuto;  // the newest checkpoint's
  std::optional<StoredModel> init;                          // for a new run only
  std::string teacher;                                      // see TrainRequest
  double seconds_of_teaching;                               // likewise
  std::optional<AutoChoice> auto_choice;                    // for a new run of the recipe auto
};

}  // namespace attend
