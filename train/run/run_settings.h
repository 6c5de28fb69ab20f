#pragma once

#include <optional>

#include "checkpoint/run_origin.h"
#include "core/config/train_request.h"
#include "train/run/init.h"

namespace attend {

// What a command comes to, given what its run folder holds.
struct RunSettings {
  Config config;
  RunOrigin origin;
  std::optional<StoredModel> newest;  // of the run's checkpoints that can be read
  std::optional<StoredModel> init;    // for a new run only
};

// A new run has the settings of CONFIG and of the command line, and the shape of --init.
//
// A resume, even before the first checkpoint, has the run's own, and changes only what the command
// line names, and what CONFIG now says otherwise than it did. Throws an InputError if it names
// another --init than the run began with.
RunSettings settings_for(const TrainRequest& request);

}  // namespace attend
