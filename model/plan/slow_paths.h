#pragma once

#include <string>
#include <vector>

#include "model/plan/op_checks.h"

namespace attend {

// Returns a sentence for each op that these settings keep off its fastest path on a GPU, with the
// reason. `kernels` are those that passed the self-check, which reports its failures itself.
std::vector<std::string> find_slow_paths(const RuntimeConfig& runtime,
                                         const kernels::Kernels& kernels, const OpTestCase& test);

}  // namespace attend
