#pragma once

#include "train/run/job.h"

namespace attend {

// The default of --splices. A student that has time for many epochs learns more from new sources
// than from the same ones again, so splices fill its data up until it will see each about five
// times. `trial` is its trial_job(), and the lines of the `texts` files count as sources.
int64_t suitable_splices(const Job& trial, std::span<const std::string> texts);

}  // namespace attend
