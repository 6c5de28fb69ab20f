#include "train/run/run_shortlist.h"

#include "core/base/files.h"
#include "data/shortlist/learn_shortlist.h"

namespace attend {

void RunShortlist::start(const Job& job, const std::optional<StoredModel>& resumed) {
  const std::optional<StoredModel>& earlier = resumed ? resumed : job.init;
  std::optional<Shortlist> kept;
  if (earlier) {
    kept = Shortlist::of_model(earlier->folder, earlier->manifest.vocabulary_files,
                               Vocabularies::load(earlier->folder));
  }
  if (!kept && !job.config.runtime.shortlist) return;
  shortlist_ =
      std::async(std::launch::async, [&data = job.data, kept, is_resumed = resumed.has_value()] {
        if (kept && is_resumed) return *kept;
        Shortlist learned = learn_shortlist(data);
        if (kept) learned.add(*kept);
        return learned;
      });
}

void RunShortlist::save(const fs::path& folder, std::vector<std::string>& files) const {
  if (shortlist_.valid()) files.push_back(shortlist_.get().save(folder));
}

}  // namespace attend
