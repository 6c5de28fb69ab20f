#pragma once

#include <future>

#include "data/shortlist/shortlist.h"
#include "train/run/job.h"

namespace attend {

// The shortlist that a run's checkpoints hold, if any. It is learned on a thread while training
// begins.
class RunShortlist {
 public:
  // `earlier` is the checkpoint that the run resumes from, or else its --init. If that has a
  // shortlist the run keeps it, and adds the data's words. Otherwise train.shortlist decides.
  void start(const Job& job, const std::optional<StoredModel>& earlier);

  // Waits for the shortlist, writes it into a checkpoint's `folder`, and adds its name to `files`.
  void save(const std::filesystem::path& folder, std::vector<std::string>& files) const;

 private:
  std::shared_future<Shortlist> shortlist_;
};

}  // namespace attend
