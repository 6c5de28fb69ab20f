#pragma once

#include <string>
#include <vector>

#include "model/ops/op_checks.h"

namespace attend {

// A sentence for each thing that these settings keep off its fast path on a GPU: which, and why.
// `kernels` are what the self-check has left, which reports its own findings.
std::vector<std::string> slow_paths(const Config& config, const kernels::Kernels& kernels,
                                    const Trial& trial);

}  // namespace attend
