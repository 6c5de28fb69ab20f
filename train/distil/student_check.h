#pragma once

#include "train/run/job.h"

namespace attend {

// Teaching can take days, so the student's settings are first tried on the original data. Returns
// that job, or throws an InputError that says what the student would not start with. `texts` is the
// number of --text files, each of which will be one more corpus.
Job trial_job(const TrainRequest& request, size_t texts, const Hardware& hardware = {});

}  // namespace attend
