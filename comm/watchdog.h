#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "comm/mpi_group.h"
#include "core/base/activity.h"

namespace attend {

// Keeps the deadline of every wait. A thread on each rank exchanges heartbeats with the first
// rank's, so the job can tell a rank that is busy for long from one that is dead, frozen, cut off
// or stuck, and say which it is.
class Watchdog {
 public:
  // `hosts` has all ranks' names on rank 0, and the first's on the others. `report` is
  // called, on the watchdog's thread, just before the process ends with kFailed.
  Watchdog(MpiGroup group, std::vector<std::string> hosts,
           const std::atomic<double>& timeout_seconds,
           std::function<void(const std::string&)> report);
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

 private:
  struct Beat {
    activity::State state{};
    double idle_seconds = 0;  // since its last tick
    bool job_has_failed = false;
  };
  struct Peer {
    int rank;
    Beat heard;
    double silent_seconds = 0;
    Beat sent;
    MPI_Request sending = MPI_REQUEST_NULL;
  };

  void watch(const std::stop_token& stop);
  void exchange_beats();
  std::string diagnose() const;  // empty while all is well

  MpiGroup group_;
  std::vector<std::string> hosts_;
  const std::atomic<double>& timeout_seconds_;
  std::function<void(const std::string&)> report_;
  Beat own_;
  std::vector<Peer> peers_;
  std::jthread thread_;
};

}  // namespace attend
