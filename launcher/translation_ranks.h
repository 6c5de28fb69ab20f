#pragma once

#include "launcher/translation.h"

namespace attend {

// Runs the request on the ranks that it is meant for, and returns the exit status: in this process,
// on `workers` that it starts, or with the others that mpirun or srun have started.
int translate_on_ranks(const TranslationRequest& request, std::optional<int64_t> workers);

}  // namespace attend
