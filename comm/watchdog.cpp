#include "comm/watchdog.h"

#include <algorithm>
#include <condition_variable>

#include "comm/world.h"
#include "core/base/progress.h"

namespace attend {

Watchdog::Watchdog(MpiGroup group, std::vector<std::string> hosts,
                   const std::atomic<double>& timeout_seconds,
                   std::function<void(const std::string&)> report)
    : group_(group),
      hosts_(std::move(hosts)),
      timeout_seconds_(timeout_seconds),
      report_(std::move(report)) {
  if (group_.rank() > 0) peers_.push_back({.rank = 0});
  for (int rank = 1; group_.rank() == 0 && rank < group_.size(); ++rank) {
    peers_.push_back({.rank = rank});
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

Watchdog::~Watchdog() {
  thread_ = {};
  for (Peer& peer : peers_) MPI_Wait(&peer.sending, MPI_STATUS_IGNORE);  // a beat is sent eagerly
}

void Watchdog::watch(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kInterval(250);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  for (Stopwatch clock; !stop.stop_requested();
       never.wait_for(lock, stop, kInterval, [] { return false; })) {
    // Time during which this process did not run itself, as in a suspended job, is not counted.
    const double elapsed = std::min(1.0, std::exchange(clock, {}).seconds());
    const activity::State state = activity::now();
    own_ = {state, state.ticks == own_.state.ticks ? own_.idle_seconds + elapsed : 0};
    for (Peer& peer : peers_) peer.silent_seconds += elapsed;
    exchange_beats();

    if (std::ranges::any_of(peers_, [](const Peer& peer) { return peer.heard.job_has_failed; })) {
      std::this_thread::sleep_for(kInterval);  // rank 0 says why, and should end first
      World::abort(kFailed);
    }
    if (const std::string fault = diagnose(); !fault.empty()) {
      report_(fault + " (comm.timeout_seconds). The same command goes on from the last checkpoint");
      own_.job_has_failed = group_.rank() == 0;
      exchange_beats();
      World::abort(kFailed);
    }
  }
}

void Watchdog::exchange_beats() {
  // If another thread is stuck inside MPI, the beats stop, and both sides draw their conclusions.
  const std::unique_lock lock(MpiGroup::mutex(), std::chrono::milliseconds(500));
  if (!lock) return;
  for (Peer& peer : peers_) {
    int sent = 0;
    MPI_Test(&peer.sending, &sent, MPI_STATUS_IGNORE);
    if (sent == 0) continue;
    peer.sent = own_;
    MPI_Isend(&peer.sent, sizeof(Beat), MPI_BYTE, peer.rank, 0, group_.comm(), &peer.sending);
  }
  // A probe that finds nothing also makes MPI look at the network, so it is worth a few more.
  for (int misses = 0; misses < 8 && !peers_.empty();) {
    int arrived = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, group_.comm(), &arrived, &status);
    if (arrived == 0) {
      ++misses;
      continue;
    }
    Peer& peer = peers_[std::max(status.MPI_SOURCE - 1, 0)];
    MPI_Recv(&peer.heard, sizeof(Beat), MPI_BYTE, peer.rank, 0, group_.comm(), MPI_STATUS_IGNORE);
    peer.silent_seconds = 0;
  }
}

std::string Watchdog::diagnose() const {
  // Whoever waits for a silent rank looks stuck too, so silence is judged a little sooner.
  constexpr double kGraceSeconds = 2;
  constexpr double kLeastPatienceWithFiles = 3600;
  const double timeout = timeout_seconds_;
  for (const Peer& peer : peers_) {
    if (peer.silent_seconds <= timeout) continue;
    return fmt::format(
        "rank {} on {} is dead, frozen or cut off: rank {} has waited {} s for word from it, {}",
        peer.rank, hosts_[peer.rank], group_.rank(), timeout, own_.state.describe());
  }
  if (group_.rank() > 0) return "";

  bool all_wait_in_vain = true;
  for (int rank = 0; rank < group_.size(); ++rank) {
    const auto& [state, idle_seconds, failed] = rank == 0 ? own_ : peers_[rank - 1].heard;
    const double patience =
        state.is_computing() ? timeout : std::max(timeout, kLeastPatienceWithFiles);
    if (!state.waiting && idle_seconds > patience + kGraceSeconds) {
      return fmt::format("rank {} on {} is stuck {}: it has made no progress for {} s", rank,
                         hosts_[rank], state.describe(), patience);
    }
    all_wait_in_vain = all_wait_in_vain && state.waiting && idle_seconds > timeout + kGraceSeconds;
  }
  if (!all_wait_in_vain) return "";
  return fmt::format("a link or a GPU has failed {}: every rank has been waiting for {} s",
                     own_.state.describe(), timeout);
}

}  // namespace attend
