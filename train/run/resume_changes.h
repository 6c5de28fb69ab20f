#pragma once

#include "checkpoint/manifest.h"
#include "train/run/job.h"

namespace attend {

// Logs how `job` differs from the run that saved `checkpoint`, and makes `stopping` forget the
// losses that the coming ones can no longer be compared with.
void take_over_changes(const Job& job, const Manifest& checkpoint, StoppingState& stopping);

}  // namespace attend
