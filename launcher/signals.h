#pragma once

#include <atomic>

namespace attend {

// From this call on, SIGUSR1, SIGTERM and Ctrl-C set the flag instead of ending the process. A
// second Ctrl-C ends it.
const std::atomic<bool>& catch_stop_signals();

}  // namespace attend
