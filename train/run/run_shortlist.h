#pragma once

#include <future>

#include "data/shortlist/shortlist.h"
#include "train/run/job.h"

namespace attend {

// The shortlist that a run's checkpoints hold, if any. It is learned on a thread while training
// begins.
class RunShortlist {
 public:
  // A run that has `resumed` keeps its checkpoint's shortlist. One whose --init has a shortlist
  // adds the data's words to that. Otherwise train.shortlist decides.
  void start(const Job& job, const std::optional<StoredModel>& resumed);

  // Waits for the shortlist, writes it into a checkpoint's `folder`, and adds its name to `files`.
  void save(const std::filesystem::path& folder, std::vector<std::string>& files) const;

 private:
  std::shared_future<Shortlist> shortlist_;
};

}  // namespace attend
