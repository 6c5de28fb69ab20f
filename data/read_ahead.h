#pragma once

#include <chrono>
#include <future>
#include <thread>

#include "data/corpus.h"

namespace attend {

// Reads a corpus through on a thread of its own, so that a large one does not hold up step 1.
class ReadAhead {
 public:
  explicit ReadAhead(const Corpus& corpus) {
    std::packaged_task<void(std::stop_token)> task(
        [&corpus](const std::stop_token& stop) { corpus.read_through(stop); });
    done_ = task.get_future();
    thread_ = std::jthread(std::move(task));
  }

  // Throws an InputError if a shard is found damaged by the end of `patience`.
  void check(std::chrono::seconds patience = {}) {
    if (done_.valid() && done_.wait_for(patience) == std::future_status::ready) done_.get();
  }

 private:
  std::future<void> done_;
  std::jthread thread_;
};

}  // namespace attend
