#pragma once

#include <cstdint>
#include <functional>

#include "core/base/arithmetic.h"

// The kernels share LibTorch's OpenMP threads. Work is dealt by a fixed rule, so that with the same
// number of threads sums come out the same to the bit.
namespace attend::kernels::cpu {

int64_t thread_count();

// Cuts [0, size) into one range a thread, or fewer if an item's `cost` (in elements touched) makes
// waking threads not worth it. Calls work(range, part) for each, and returns the number of parts.
int64_t parallel_for(int64_t size, int64_t cost, const std::function<void(Range, int64_t)>& work);

}  // namespace attend::kernels::cpu
