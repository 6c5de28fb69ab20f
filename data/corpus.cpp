#include "data/corpus.h"

#include "core/base/errors.h"

namespace attend {

Corpus::Corpus(std::filesystem::path folder, const std::vector<CorpusRecord>& parts)
    : folder_(std::move(folder)), counts_(total_of(parts)) {
  int64_t found = 0;
  for (const CorpusRecord& part : parts) {
    parts_.push_back(part.counts);
    names_.push_back(part.name);
    for (const FileRecord& file : part.shards) {
      files_.push_back(file);
      first_pairs_.push_back(found);
      found += shards_.emplace_back(folder_ / file.name).pairs();
    }
  }
  if (found != pairs()) {
    throw InputError("{} is damaged: its shards hold {} pairs, where the manifest says {}", folder_,
                     found, pairs());
  }
}

void Corpus::read_through(const std::stop_token& stop) const {
  for (const FileRecord& file : files_) {
    if (!stop.stop_requested()) file.check_content(folder_);
  }
}

}  // namespace attend
