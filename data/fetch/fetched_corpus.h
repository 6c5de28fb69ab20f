#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/file_record.h"
#include "data/fetch/description.h"

namespace attend {

// The size and checksums of a download, as found.
struct Receipt {
  std::string url;
  int64_t bytes = 0;
  std::string md5;
  std::string sha256;
  bool verified = false;  // against a checksum that was known beforehand
};

// The record that `attend fetch` writes last, beside the text.
struct FetchedCorpus {
  static constexpr const char* kFile = "corpus.json";

  std::string name;
  std::string credit;
  CorpusLayout layout;
  std::vector<Receipt> downloads;
  std::vector<FileRecord> files;

  // Checks the sizes of the files too.
  static FetchedCorpus read(const std::filesystem::path& folder);
  void write(const std::filesystem::path& folder) const;
};

}  // namespace attend
