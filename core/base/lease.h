#pragma once

#include <filesystem>
#include <string>
#include <thread>

namespace attend {

// One job's hold on a run folder. Cluster file systems often have no locks and hosts' clocks
// differ, so the holder keeps rewriting RUN/lease.json, and a newcomer watches whether it changes.
class Lease {
 public:
  static constexpr const char* kFile = "lease.json";

  // Takes the lease, also from a dead job. Throws an InputError if a live job holds the folder. If
  // another job later takes the lease over, because this process was frozen, this process exits.
  explicit Lease(const std::filesystem::path& run);
  ~Lease();
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  // Unique to this holder.
  const std::string& token() const { return token_; }
  // The token in a run folder; empty if there is none.
  static std::string token_in(const std::filesystem::path& run);

 private:
  void wait_for_holder_to_be_dead() const;
  void write(int64_t beat) const;
  void keep_alive(const std::stop_token& stop) const;

  std::filesystem::path run_;
  std::string token_;
  std::jthread heartbeat_;
};

}  // namespace attend
