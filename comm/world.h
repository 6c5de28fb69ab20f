#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/errors.h"

namespace attend {

class MpiGroup;

// An error that all ranks throw together, so that one prints it and all leave in order.
class JointError : public Error {
 public:
  JointError(ExitStatus status, std::string_view message) : Error("{}", message), status_(status) {}
  ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

// The ranks of a job, and the small messages by which they agree. All of them must make the same
// calls in the same order. A wait longer than the timeout throws an Error. There is one a process:
// it starts MPI and ends it.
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

  double timeout_seconds() const { return timeout_seconds_; }
  void set_timeout(double seconds) { timeout_seconds_ = seconds; }

  // Replaces each value with its sum over the ranks.
  void sum(std::span<double> values);
  int64_t least(int64_t value);
  // What rank `from` passed.
  std::string broadcast(std::string text, int from = 0);
  // What each rank passed, on the first rank; nothing on the others.
  std::vector<std::string> gather(const std::string& text);
  // What each rank on this host passed.
  std::vector<std::string> exchange_on_host(const std::string& text);

  // Runs `work`, which must not communicate. If it throws on any rank, all throw a JointError.
  void together(const std::function<void()>& work);
  void on_first_rank(const std::function<void()>& work);

  // Ends every rank at once. For a failure that the others know nothing of. Safe from any thread.
  [[noreturn]] static void abort(ExitStatus status);

  const MpiGroup& group() const { return *all_; }

 private:
  std::unique_ptr<MpiGroup> all_;
  std::unique_ptr<MpiGroup> host_;
  double timeout_seconds_ = 600;
};

}  // namespace attend
