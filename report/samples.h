#pragma once

#include <filesystem>
#include <vector>

#include "report/page.h"

namespace attend {

// Adds what the run's newest checkpoint makes of the samples, and its attention on the first.
void add_samples(const std::filesystem::path& run, const std::vector<Sample>& samples,
                 RunReport& report);

}  // namespace attend
