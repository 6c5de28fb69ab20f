#pragma once

#include "checkpoint/manifest.h"
#include "train/run/job.h"

namespace attend {

// Logs how `job` differs from the run that saved `checkpoint`, and makes `stopping` forget the
// losses that the coming ones can no longer be compared with.
void adapt_to_changed_settings(const Job& job, const Manifest& checkpoint, StoppingState& stopping);

}  // namespace attend
