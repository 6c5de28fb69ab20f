#pragma once

#include <map>
#include <string>

#include "interop/whole_model.h"

namespace attend::bergamot {

// The engine rounds each GEMM's input to 8 bits by a fixed scale. Returns, by the name of each
// matrix, the magnitude at which its input is best cut off. The output projection is among them,
// under the name of its table.
//
// A model holds no text, so this measures while the model translates random sources.
std::map<std::string, float> input_ranges(const WholeModel& whole);

}  // namespace attend::bergamot
