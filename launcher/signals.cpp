#include "launcher/signals.h"

#include <csignal>
#include <initializer_list>

namespace attend {

const std::atomic<bool>& catch_stop_signals() {
  static std::atomic<bool> stop_requested = false;
  for (const int signal : {SIGUSR1, SIGTERM, SIGINT}) {
    struct sigaction action = {};
    action.sa_handler = [](int /*signal*/) { stop_requested = true; };
    action.sa_flags = SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0);
    sigaction(signal, &action, nullptr);
  }
  return stop_requested;
}

}  // namespace attend
