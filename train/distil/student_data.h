#pragma once

#include <atomic>

#include "core/config/config.h"
#include "train/distil/distil_folder.h"

namespace attend {

// Makes the folder's student_data() of its taught_pairs(), as `attend prepare --align` would: it
// drops the plainly bad pairs and any that are too long for `student`, and stores word alignments.
// The vocabulary, the names of the corpora and the validation and test sets are those of `data`.
// `texts` is the number of --text files.
// If `stop_requested` is set meanwhile, it returns early and leaves no data.
void prepare_student_data(const DistilFolder& folder, const Dataset& data, size_t texts,
                          const ModelConfig& student, const std::atomic<bool>& stop_requested);

}  // namespace attend
