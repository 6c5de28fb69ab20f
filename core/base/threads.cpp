#include "core/base/threads.h"

#include <sched.h>

#include <algorithm>
#include <future>
#include <vector>

#include "core/base/resources.h"

namespace attend {

int64_t default_text_threads() {
  constexpr int64_t kMostThreads = 16;
  cpu_set_t cores;
  const int64_t usable = sched_getaffinity(0, sizeof cores, &cores) == 0
                             ? CPU_COUNT(&cores)
                             : std::thread::hardware_concurrency();
  return std::clamp<int64_t>(usable, 1, std::min(kMostThreads, thread_limit()));
}

void on_threads(int64_t threads, const std::function<void(int64_t)>& work) {
  std::vector<std::future<void>> others;
  for (int64_t thread = 1; thread < threads; ++thread)
    others.push_back(std::async(std::launch::async, work, thread));
  work(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace attend
