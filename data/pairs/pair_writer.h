#pragma once

#include <string>
#include <string_view>

#include "data/pairs/pair_reader.h"

namespace attend {

// The format of a file of pairs that is to be written, by its extension: CSV, JSON Lines, or else
// tab-separated. Throws an InputError for a format that is only read.
PairFormat format_to_write(const std::string& path);

// One line of such a file, with its end. JSON has the keys "source" and "target". In tab-separated
// text, a tab within a sentence becomes a space.
std::string row_of(const BothSides<std::string_view>& pair, PairFormat format);

}  // namespace attend
