#pragma once

#include "data/verbatim/marked_line.h"
#include "decode/restore/output_words.h"

namespace attend {

// Changes the translation of the `segment` so that it holds the original of each of the segment's
// stand-ins exactly once. One that the model has left out goes where its neighbours went.
void restore_stand_ins(OutputWords& words, Range segment, const MarkedLine& line);

// Whether the text has a tag, a format string, an address or an emoji that `allowed` lacks. White
// space and case in `allowed` do not count, and <unk> is no tag.
bool has_invented_spans(std::string_view text, std::string_view allowed);
// Removes such spans. Words that are already verbatim stay.
void drop_invented_spans(OutputWords& words, std::string_view allowed);

}  // namespace attend
