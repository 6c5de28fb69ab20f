#pragma once

#include <vector>

#include "report/page.h"
#include "train/run/run_folder.h"

namespace attend {

// A run's metrics, and what its newest checkpoint makes of the samples.
RunReport report_of(const RunFolder& run, const std::vector<Sample>& samples);

}  // namespace attend
