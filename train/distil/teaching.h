#pragma once

#include <atomic>

#include "decode/model.h"
#include "train/distil/distil_folder.h"

namespace attend {

// Sequence-level knowledge distillation (Kim and Rush 2016). The teachers translate the sources of
// `data` with their splices, and then request.texts, into the folder's taught_pairs(). Of a
// source's n-best list the hypothesis with the best chrF against the reference is kept, and without
// a reference the first.
//
// All ranks call it together, and rank 0 reads the sources. It goes on from what the folder holds,
// and returns false if `stop_requested` was set on any rank before the end.
bool teach(const DistilRequest& request, std::vector<Model> teachers, const Dataset& data,
           const DistilFolder& folder, TranslationRanks& ranks,
           const std::atomic<bool>& stop_requested);

}  // namespace attend
