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
  using Start = std::function<int(MPI_Request*)>;

  explicit MpiGroup(MPI_Comm comm);

  MPI_Comm comm() const { return comm_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  // The same ranks, for messages that cannot be mistaken for this group's.
  MpiGroup duplicate() const;

  // Starts a non-blocking call and drives it to its end. While `urgent` is false it sleeps between
  // tries, since a computing thread may want this core. If MPI fails, throws an Error that names
  // `what`. The deadline is the Watchdog's.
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
