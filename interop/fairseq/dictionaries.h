#pragma once

#include "interop/fairseq/options.h"
#include "interop/foreign_vocabulary.h"

namespace attend {

// The dictionaries of the checkpoint `file`, as its `task` has extended them, for tables of so many
// rows. Unless `files` names them, they are looked for beside it.
BothSides<SideVocabulary> fairseq_dictionaries(const std::filesystem::path& file,
                                               const FairseqOptions& task, BothSides<int64_t> rows,
                                               const VocabularyFiles& files);

}  // namespace attend
