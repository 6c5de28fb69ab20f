#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/source_profile.h"

namespace attend {

// Finds sentences by Unicode's rules (UAX 29), through ICU, but ends none at an abbreviation,
// inside a web address, or inside a short quotation. One for each thread.
class SentenceSplitter {
 public:
  // It knows the abbreviations of `language` (see abbreviations_of), and what a model's `sources`
  // add.
  explicit SentenceSplitter(const std::string& language, const SourceProfile& sources = {});
  ~SentenceSplitter();

  // Together they are the whole line, with its white space.
  std::vector<std::string_view> split(std::string_view line);

 private:
  struct Rules;
  std::unique_ptr<Rules> rules_;
};

}  // namespace attend
