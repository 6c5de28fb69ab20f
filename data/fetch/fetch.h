#pragma once

#include <filesystem>
#include <string>

#include "data/fetch/description.h"

namespace attend {

struct FetchOptions {
  std::filesystem::path out;
  std::string mirror;  // a folder or an address that holds the downloads under their own names
  int64_t retries = 4;
  bool skip_checksums = false;
};

// Puts the text of a corpus, and then its corpus.json, into `options.out`. A call that is cut short
// leaves its downloads there, in a hidden folder, for the next call.
void fetch(const CorpusDescription& corpus, const FetchOptions& options);

}  // namespace attend
