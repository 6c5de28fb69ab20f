#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/base/random.h"

namespace attend {

// Makes new sentences for a teacher to translate. A splice is the start of one sentence and the end
// of another, the donor, joined at a word that both have: "A dog runs in the snow" and "Men sit in
// a boat" give "A dog runs in a boat". It need not make sense, since its translation is true to it.
class Splicer {
 public:
  explicit Splicer(std::vector<std::string> donors);
  Splicer(const Splicer&) = delete;  // the keys of places_ point into donors_
  Splicer& operator=(const Splicer&) = delete;

  // Returns a sentence that begins as `start` does, and is neither `start` nor its donor. Returns
  // an empty one if a few tries find none.
  std::string splice(std::string_view start, Random& random) const;

 private:
  struct Place {
    uint32_t donor;
    uint32_t byte;
  };

  std::vector<std::string> donors_;
  std::unordered_map<std::string_view, std::vector<Place>> places_;  // by word
};

}  // namespace attend
