#include "launcher/engine/signals.h"

#include <semaphore.h>

#include <algorithm>
#include <thread>

#include "core/base/activity.h"
#include "core/base/log.h"
#include "launcher/processes.h"

namespace attend {
namespace {

std::atomic<bool> stop_requested = false;
sem_t terminated;

// SIGTERM is also how mpirun begins to end a job that has lost a rank, and then this is the last
// chance to say where the run stood. A signal handler may not log, so a thread does.
void announce_termination() {
  while (sem_wait(&terminated) != 0) continue;
  log::urgent("SIGTERM {}. Stopping, and saving if all ranks are alive",
              activity::now().describe());
}

// UCX takes SIGHUP for itself as it is loaded, so what nohup has set must be read before that.
bool ignores_hangup = false;
[[gnu::used, gnu::section(".preinit_array")]] void (*const kReadHangupAction)() = [] {
  struct sigaction action = {};
  sigaction(SIGHUP, nullptr, &action);
  ignores_hangup = action.sa_handler == SIG_IGN;
};

std::vector<int> stop_signals() {
  std::vector<int> signals{SIGUSR1, SIGTERM, SIGINT};
  if (!ignores_hangup) signals.push_back(SIGHUP);
  return signals;
}

}  // namespace

const std::atomic<bool>& catch_stop_signals() {
  sem_init(&terminated, /*pshared=*/0, 0);
  std::thread(announce_termination).detach();
  std::signal(SIGPIPE, SIG_IGN);
  for (const int signal : stop_signals()) {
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

sigset_t block_signals_to_pass_on(std::initializer_list<int> others) {
  std::signal(SIGPIPE, SIG_IGN);
  std::vector<int> signals = stop_signals();
  signals.insert(signals.end(), {SIGTSTP, SIGCHLD});
  signals.insert(signals.end(), others);
  const sigset_t blocked = set_of(signals);
  sigprocmask(SIG_BLOCK, &blocked, nullptr);
  return blocked;
}

bool is_stop_signal(int signal) {
  return std::ranges::count(stop_signals(), signal) > 0;
}

void suspend_with(const std::vector<pid_t>& processes, int signal) {
  for (const pid_t process : processes) kill(process, signal);
  raise(SIGSTOP);
  for (const pid_t process : processes) kill(process, SIGCONT);
}

}  // namespace attend
