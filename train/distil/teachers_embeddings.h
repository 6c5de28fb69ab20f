#pragma once

#include <filesystem>

#include "data/vocabulary/vocabularies.h"
#include "model/parameters.h"

namespace attend {

// Gives the student's freshly drawn tables the teacher's embeddings, for the pieces that the
// teacher has too. A narrower student gets their principal components. The values keep the size of
// the random ones. A short run spends much of its time on rare words' embeddings, which this saves.
void start_from_embeddings_of(const std::filesystem::path& teacher,
                              const Vocabularies& vocabularies, Parameters& parameters);

}  // namespace attend
