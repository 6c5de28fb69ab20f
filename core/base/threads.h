#pragma once

#include <cstdint>
#include <functional>

namespace attend {

// One for each core that this process may use, up to 16. One thread reads the text for all of them,
// so more would only hold memory.
int64_t default_text_threads();

// Calls work(0) to work(threads - 1) at once, the first on the calling thread, and passes on what
// any of them throws.
void on_threads(int64_t threads, const std::function<void(int64_t)>& work);

}  // namespace attend
