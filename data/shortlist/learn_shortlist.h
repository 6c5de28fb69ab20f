#pragma once

#include "data/dataset.h"
#include "data/shortlist/shortlist.h"

namespace attend {

// Lists for each source piece the target pieces that the training pairs link to it most often, and
// for </s> the commonest target pieces. It reads evenly spaced pairs of a large corpus.
Shortlist learn_shortlist(const Dataset& data);

}  // namespace attend
