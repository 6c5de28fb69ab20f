#pragma once

#include "data/verbatim/marked_line.h"
#include "data/verbatim/restore/output_words.h"

namespace attend {

// Changes the translation of the `segment` so that it holds the original of each of the segment's
// stand-ins exactly once. One that the model has left out goes where its neighbours went.
void restore_stand_ins(OutputWords& words, Range segment, const MarkedLine& line);

}  // namespace attend
