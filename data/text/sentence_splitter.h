#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/source_profile.h"

namespace attend {

// Finds sentences by Unicode's rules (UAX 29), through ICU, but ends none at an abbreviation,
// inside a web address, or inside a short quotation. Each thread needs a splitter of its own.
class SentenceSplitter {
 public:
  // Uses the abbreviations of `language` (see abbreviations_of), and the abbreviations and openers
  // of a model's training `sources`.
  explicit SentenceSplitter(const std::string& language, const SourceProfile& sources = {});
  ~SentenceSplitter();

  // Returns the sentences as views into `line`. Joined, they are the whole line with its white
  // space.
  std::vector<std::string_view> split(std::string_view line);

 private:
  struct Rules;
  std::unique_ptr<Rules> rules_;
};

}  // namespace attend
