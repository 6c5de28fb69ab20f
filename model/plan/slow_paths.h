#pragma once

#include <string>
#include <vector>

#include "model/plan/op_checks.h"

namespace attend {

// A sentence for each thing that these settings keep off its fast path on a GPU: which, and why.
// `kernels` are what the self-check has left, which reports its own findings.
std::vector<std::string> find_slow_paths(const RuntimeConfig& runtime,
                                         const kernels::Kernels& kernels, const OpTestCase& test);

}  // namespace attend
