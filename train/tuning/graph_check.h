#pragma once

#include "model/plan/op_checks.h"

namespace attend {

// How far a CUDA graph's replay of forward and backward is from the eager pass, on a model of one
// layer: see largest_difference().
double replay_difference(const kernels::Kernels& kernels, const OpTestCase& test);

}  // namespace attend
