#pragma once

#include <chrono>
#include <future>
#include <thread>

#include "data/corpus.h"

namespace attend {

// Runs Corpus::read_through() on its own thread, so that a large corpus does not delay step 1.
class ReadAhead {
 public:
  explicit ReadAhead(const Corpus& corpus) {
    std::packaged_task<void(std::stop_token)> task(
        [&corpus](const std::stop_token& stop) { corpus.read_through(stop); });
    done_ = task.get_future();
    thread_ = std::jthread(std::move(task));
  }

  // Waits up to `patience` for the reading to end. Throws an InputError if it found a damaged
  // shard.
  void check(std::chrono::seconds patience = {}) {
    if (done_.valid() && done_.wait_for(patience) == std::future_status::ready) done_.get();
  }

 private:
  std::future<void> done_;
  std::jthread thread_;
};

}  // namespace attend
