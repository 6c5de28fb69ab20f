#include "model/kernels/cpu/threads.h"

#include <omp.h>

#include <algorithm>

namespace attend::kernels::cpu {

int64_t thread_count() {
  return omp_in_parallel() != 0 ? 1 : omp_get_max_threads();
}

int64_t parallel_for(int64_t size, int64_t cost, const std::function<void(Range, int64_t)>& work) {
  constexpr int64_t kLeastWorkAThread = 8192;
  const int64_t parts =
      std::max<int64_t>(1, std::min({size * cost / kLeastWorkAThread, size, thread_count()}));
#pragma omp parallel for schedule(static, 1) if (parts > 1)
  for (int64_t part = 0; part < parts; ++part) work(share_of(size, part, parts), part);
  return parts;
}

}  // namespace attend::kernels::cpu
