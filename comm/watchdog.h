#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "comm/mpi_group.h"
#include "core/base/activity.h"

namespace attend {

// Ends the job when a wait outlasts the timeout. A thread on each rank exchanges heartbeats with a
// thread on rank 0. So the job can tell a rank that is busy for long from one that is dead, frozen,
// cut off or stuck, and can name that rank.
class Watchdog {
 public:
  // `hosts` holds host names by rank: all of them on rank 0, and only rank 0's on the other ranks.
  // `report` gets the diagnosis, on the watchdog's thread, just before the process ends with
  // kFailed.
  Watchdog(MpiGroup group, std::vector<std::string> hosts,
           const std::atomic<double>& timeout_seconds,
           std::function<void(const std::string&)> report);
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

 private:
  struct Beat {
    activity::State state{};
    double idle_seconds = 0;  // since the rank's last activity::tick()
    bool job_has_failed = false;
  };
  struct Peer {
    int rank;
    Beat heard;                 // the last heartbeat from this peer
    double silent_seconds = 0;  // since `heard` arrived
    Beat sent;                  // the buffer of `sending`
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
