#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "core/base/errors.h"
#include "core/base/mpi_start.h"
#include "core/base/resources.h"

namespace attend {

class MpiGroup;
class Watchdog;

// An error that all ranks throw together, so that one prints it and all leave in order.
class JointError : public Error {
 public:
  JointError(ExitStatus status, std::string_view message) : Error("{}", message), status_(status) {}
  ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

// The ranks of a job, and the small blocking collectives by which they agree. All ranks must make
// the same calls in the same order. A Watchdog ends the job if a wait outlasts the timeout. A
// process has one World, whose constructor starts MPI and whose destructor ends it.
class World {
 public:
  World();
  ~World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  int rank() const;
  int size() const;
  int local_rank() const;  // among the ranks on this host
  int local_size() const;
  bool is_first() const { return rank() == 0; }

  const std::string& host_of(int rank) const { return hosts_.at(rank); }  // call only on rank 0

  double timeout_seconds() const { return timeout_seconds_; }
  void set_timeout(double seconds) { timeout_seconds_ = seconds; }

  // Replaces each value with its sum over the ranks.
  void sum(std::span<double> values);
  // Replaces each word with its bitwise OR over the ranks.
  void bitwise_or(std::span<uint64_t> words);
  // Return the least and the greatest `value` that any rank passed.
  int64_t min(int64_t value);
  int64_t max(int64_t value);
  void barrier();
  // For each flag, whether any rank has it set.
  template <size_t kCount>
  std::array<bool, kCount> any(std::array<bool, kCount> flags) {
    std::vector<double> votes(flags.begin(), flags.end());
    sum(votes);
    for (size_t i = 0; i < kCount; ++i) flags[i] = votes[i] > 0;
    return flags;
  }
  // Returns, on every rank, the value that rank `from` passed.
  std::string broadcast(std::string text, int from = 0);
  template <class T>
    requires(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>)
  T broadcast(T value, int from = 0) {
    broadcast_bytes(&value, sizeof(value), from);
    return value;
  }
  // On rank 0, returns every rank's `text`, by rank. On the other ranks, returns an empty list.
  std::vector<std::string> gather(const std::string& text);
  // Returns the `text` of every rank on this host, by local rank.
  std::vector<std::string> exchange_on_host(const std::string& text);

  // Runs `work`, which must not communicate. If it throws on any rank, all throw a JointError.
  void together(const std::function<void()>& work);
  // Like together(), but only rank 0 runs `work`. All ranks must call it.
  void on_first_rank(const std::function<void()>& work);

  // These three are for a failure that the other ranks know nothing of, and any thread may call
  // them. report_alone() prints the error with the rank, host, step and phase. abort() exits at
  // once, which makes the launcher end every rank. fail_alone() does both.
  void report_alone(const std::exception& error);
  [[noreturn]] static void abort(ExitStatus status);
  [[noreturn]] void fail_alone(const std::exception& error);
  // Sets a callback that gets the message of report_alone(), or of the Watchdog, before the exit.
  void before_abort(std::function<void(const std::string&)> note);

  const MpiGroup& group() const { return *all_; }

 private:
  void broadcast_bytes(void* data, size_t bytes, int from);
  void report(const std::string& message);

  std::unique_ptr<MpiGroup> all_;
  std::unique_ptr<MpiGroup> host_;
  std::vector<std::string> hosts_;
  std::atomic<double> timeout_seconds_ = 600;
  std::mutex note_mutex_;
  std::function<void(const std::string&)> note_;
  std::unique_ptr<Watchdog> watchdog_;
};

}  // namespace attend
