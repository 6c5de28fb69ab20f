#pragma once

#include <unordered_map>

#include "data/pairs/pair_reader.h"
#include "data/vocabulary/hints.h"

namespace attend {

// Terms, each with the translation that it must get.
class Glossary {
 public:
  // Throws an InputError if the table has no term, or a row that cannot be read.
  explicit Glossary(const ParallelFiles& table);

  // The terms in `text`, from left to right. Of those that begin at one word the longest counts.
  std::vector<Hint> hints_for(std::string_view text) const;

  uint64_t hash() const { return hash_; }  // of all terms and translations

 private:
  struct Term {
    std::vector<std::string> parts;  // as WordPart cuts them
    bool has_capitals;               // then it matches only so, or wholly in capitals
    std::string translation;
  };

  // By the first part in lower case. The longest come first, and of those the ones with capitals.
  std::unordered_map<std::string, std::vector<Term>> terms_;
  uint64_t hash_ = 0;
};

// How many of the wanted terms a translation has. More is better.
struct TermUse {
  int64_t in_any_form = 0;  // also inflected: without its last two letters at most
  int64_t as_given = 0;

  auto operator<=>(const TermUse&) const = default;
};
TermUse use_of_terms(std::span<const std::string> terms, std::string_view translation);

}  // namespace attend
