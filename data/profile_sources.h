#pragma once

#include "core/source_profile.h"
#include "data/corpus.h"
#include "data/vocabulary/vocabularies.h"

namespace attend {

// From up to 20,000 of the sources. `earlier` is the profile of what the model was trained on
// before: its length and abbreviations still hold, but only `corpus` says what the model takes now.
SourceProfile profile_sources(const Corpus& corpus, const Vocabularies& vocabularies,
                              const SourceProfile& earlier);

}  // namespace attend
