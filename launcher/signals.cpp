#include "launcher/signals.h"

#include <semaphore.h>

#include <csignal>
#include <initializer_list>
#include <thread>

#include "core/base/activity.h"
#include "core/base/log.h"

namespace attend {
namespace {

std::atomic<bool> stop_requested = false;
sem_t terminated;

// SIGTERM is also how mpirun begins to end a job that has lost a rank, and then this is the last
// chance to say where the run stood. A signal handler may not log, so a thread does.
void announce_termination() {
  while (sem_wait(&terminated) != 0) continue;
  log::urgent("SIGTERM {}. Stopping, with a checkpoint if all ranks are alive",
              activity::now().describe());
}

}  // namespace

const std::atomic<bool>& catch_stop_signals() {
  sem_init(&terminated, /*pshared=*/0, 0);
  std::thread(announce_termination).detach();
  for (const int signal : {SIGUSR1, SIGTERM, SIGINT}) {
    struct sigaction action = {};
    action.sa_handler = [](int caught) {
      stop_requested = true;
      if (caught == SIGTERM) sem_post(&terminated);
    };
    action.sa_flags = SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0);
    sigaction(signal, &action, nullptr);
  }
  return stop_requested;
}

}  // namespace attend
