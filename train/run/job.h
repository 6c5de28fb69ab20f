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
#include "train/method.h"
#include "train/run/run_settings.h"
#include "train/run_length.h"

namespace attend {

// `config` with model.tied_embeddings=target, if the data has a vocabulary for each side. Throws an
// InputError if `overrides`, the command line's settings, ask for tables that cannot be shared.
Config with_tables_for(const Dataset& data, Config config, std::span<const std::string> overrides);

// Throws an InputError if the data lacks what the config needs, or has a sentence for which the
// model has no positions.
void check_data_fits(const Config& config, const Dataset& data);

// A request, read and checked against the data and against what the run folder holds.
struct Job {
  // Changes no file. Throws an InputError that says what does not fit.
  explicit Job(const TrainRequest& request);

  // Throws an InputError that says what differs between this job and a checkpoint of its run.
  void check_resumable(const StoredModel& checkpoint) const;

  std::string validation_hash() const;  // of the text that patience and "best" go by
  RunLength length() const { return {config, data.training()}; }
  TokenSpace tokens() const { return data.vocabularies().token_space(config.model); }
  FlatLayout layout() const { return layout_of(config.model, tokens(), config.optimizer.freeze); }

  Config config;
  RunOrigin origin;
  TrainingMethod method;
  Dataset data;
  RunFolder run;
  // Of the data, and of what the weights were trained on before. But only the data says whether a
  // tag is needed, and `sources` has yet to take in the data's.
  TextProfile text;
  int64_t newest_step = 0;  // of the run's checkpoints, whole or not
  AttentionChoice kept_attention = AttentionChoice::kAuto;  // the newest checkpoint's
  std::optional<StoredModel> init;                          // for a new run only

 private:
  Job(const TrainRequest& request, RunSettings settings);
};

}  // namespace attend
