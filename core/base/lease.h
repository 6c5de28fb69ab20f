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

  // Takes over from a dead job. Throws an InputError if a live one holds the folder. Should the
  // lease later be taken from this process, which must then have been frozen, the process ends.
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
