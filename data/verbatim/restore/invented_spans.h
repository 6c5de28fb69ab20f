#pragma once

#include "data/verbatim/marked_line.h"
#include "data/verbatim/restore/output_words.h"

// Tags, format strings, addresses and emoji that a model writes though its source has none such.
// What could also be prose is not among them: a bare domain, <unk>, or Turkish "%5". Nor is "%s",
// unless the line has such format strings, and so will be given to printf.
namespace attend {

// `allowed` is all text that the model was given, from which it may copy.
bool has_invented_spans(std::string_view text, std::string_view allowed, const MarkedLine& line);
// Words that are already verbatim stay.
void drop_invented_spans(OutputWords& words, std::string_view allowed, const MarkedLine& line);

}  // namespace attend
