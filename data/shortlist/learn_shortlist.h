#pragma once

#include "data/dataset.h"
#include "data/shortlist/shortlist.h"

namespace attend {

// Lists for </s> the commonest target pieces, and for each other source piece the rarer target
// pieces that the training pairs link to it most often. It reads evenly spaced pairs of a large
// corpus.
Shortlist learn_shortlist(const Dataset& data);

}  // namespace attend
