#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/pairs/pair_reader.h"

namespace attend {

// Which files of a corpus are for training, validation and test, and the options to prepare them.
struct CorpusLayout {
  std::vector<ParallelFiles> train;
  std::optional<ParallelFiles> valid;
  std::optional<ParallelFiles> test;
  std::optional<int64_t> vocabulary_size;
  std::optional<double> max_ratio;
  bool keeps_noise = false;  // prepare's --keep-noise

  bool operator==(const CorpusLayout&) const = default;
};

struct Download {
  std::string url;
  std::map<std::string, std::string> checksums;  // hex digits by algorithm: "md5" or "sha256"
  std::vector<std::string> members;              // the paths to extract; empty if it is no archive

  std::string file_name() const;
  std::vector<std::string> yields() const;  // the names of the files that it gives
};

// A corpus as configs/corpora/ describes it. docs/fetch.md gives the format.
struct CorpusDescription {
  std::string name;
  std::string credit;
  std::vector<Download> downloads;
  CorpusLayout layout;

  // A shipped name, or a YAML file.
  static CorpusDescription load(const std::string& name_or_file);
  static CorpusDescription parse(const std::string& yaml, const std::string& file);
};

// The YAML text of each file in configs/corpora/, by name.
const std::map<std::string, std::string>& shipped_corpora();

// The last part of a path in an archive or an address.
std::string base_name(const std::string& path);

}  // namespace attend
