#pragma once

#include "interop/fairseq/options.h"
#include "interop/foreign_vocabulary.h"

namespace attend {

// Returns the dictionaries of the checkpoint `file`, with the language tokens that its `task` has
// added. Throws an InputError unless each has as many pieces as its embedding table has `rows`.
// Unless `files` names the dictionaries, they are looked for beside `file`.
BothSides<SideVocabulary> fairseq_dictionaries(const std::filesystem::path& file,
                                               const FairseqOptions& task, BothSides<int64_t> rows,
                                               const VocabularyFiles& files);

}  // namespace attend
