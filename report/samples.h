#pragma once

#include <filesystem>
#include <vector>

#include "report/page.h"

namespace attend {

// Translates the samples with the run's model (see find_model()), and puts the translations and the
// first sample's attention weights into `report`. If that fails, it only warns.
void add_samples(const std::filesystem::path& run, const std::vector<Sample>& samples,
                 RunReport& report);

}  // namespace attend
