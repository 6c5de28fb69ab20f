#pragma once

#include <optional>

#include "train/replica.h"
#include "train/run/job.h"

namespace attend {

// Loads the run's newest whole checkpoint, if it has any. Newer ones that are damaged get a
// warning, and are kept under the name step-N.damaged. Throws a JointError if none is whole.
std::optional<StoredModel> resume_run(World& world, const Job& job, Replica& replica);

}  // namespace attend
