#pragma once

#include <c10/util/BFloat16.h>

// For tests only. LibTorch's type has the same bits and the same rounding as CUDA's.
using __nv_bfloat16 = c10::BFloat16;  // NOLINT(bugprone-reserved-identifier)
