#pragma once

#include "data/verbatim/marked_line.h"
#include "data/verbatim/restore/output_words.h"

namespace attend {

// Appends the `words` of a run's translation to `text`, with each of the run's elements around or
// beside the words that translate its own. An element stays inside its parent, and outside its
// siblings, whose order may change. Returns where in `text` each word begins.
std::vector<int64_t> write_with_elements(const OutputWords& words, const TextRun& run,
                                         const MarkedLine& line, std::string& text);

}  // namespace attend
