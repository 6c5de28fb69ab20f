#pragma once

#include <mpi.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <span>
#include <string_view>

namespace attend {

// An MPI communicator that two threads may use. Only comm/ includes this.
class MpiGroup {
 public:
  using Start = std::function<int(MPI_Request*)>;  // calls, say, MPI_Isend, and returns its code

  explicit MpiGroup(MPI_Comm comm);

  MPI_Comm comm() const { return comm_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  // Returns a new group of the same ranks, whose messages cannot be mistaken for this group's.
  MpiGroup duplicate() const;

  // Starts a non-blocking MPI call and polls until it is complete. While `urgent` is false it
  // sleeps between polls, since a computing thread may want this core. If MPI fails, throws an
  // Error that names `what`. It has no timeout: the Watchdog ends a job that waits too long.
  void complete(std::string_view what, const Start& start,
                const std::atomic<bool>& urgent = kAlways) const {
    complete_all(what, {&start, 1}, urgent);
  }
  void complete_all(std::string_view what, std::span<const Start> starts,
                    const std::atomic<bool>& urgent) const;

  // Held during each MPI call, so that MPI_THREAD_SERIALIZED is all we ask of a site's MPI.
  static std::timed_mutex& mutex();

 private:
  static inline const std::atomic<bool> kAlways = true;

  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace attend
