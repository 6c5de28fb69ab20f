#pragma once

#include "core/source_profile.h"
#include "data/corpus.h"
#include "data/vocabulary/vocabularies.h"

namespace attend {

// Profiles a sample of up to 20,000 sources. `earlier` is the profile of the text that the model
// was trained on before. Its longest source and its abbreviations are kept, and the other fields
// come from `corpus` alone.
SourceProfile profile_sources(const Corpus& corpus, const Vocabularies& vocabularies,
                              const SourceProfile& earlier);

}  // namespace attend
