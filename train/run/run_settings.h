#pragma once

#include <optional>

#include "checkpoint/run_origin.h"
#include "core/config/train_request.h"
#include "train/run/init.h"

namespace attend {

// The settings that result from an `attend train` command and from what its run folder holds.
struct RunSettings {
  Config config;
  RunOrigin origin;
  std::optional<StoredModel> newest;  // the run's newest checkpoint with a readable manifest
  std::optional<StoredModel> init;    // for a new run only
  // For a new run of the recipe auto: the keys that the user has set, which its rules leave alone.
  std::optional<std::set<std::string>> left_by_rules;
};

// A new run has the settings of the config file and of the command line, and the shape of --init.
//
// A resume, even before the first checkpoint, starts from the run's own settings. It changes only
// the keys on the command line, and the keys whose value in the config file has changed since the
// run last started. Throws an InputError if --init is another model than the run began with.
RunSettings settings_for(const TrainRequest& request);

}  // namespace attend
