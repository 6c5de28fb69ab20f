#pragma once

#include <span>

#include "data/prepare/labelled_files.h"

namespace attend {

// A TMX or XLIFF file says which way it was translated, which need not be the way to train. So this
// swaps the columns of such a file if an earlier one in `texts` has the same tag and the opposite
// direction.
void give_memories_one_direction(std::span<LabelledFiles* const> texts);

}  // namespace attend
