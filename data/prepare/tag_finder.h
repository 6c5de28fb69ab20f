#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace attend {

// Finds the tags that the sources of a corpus already begin with, as ">>deu<< The cat sleeps."
// does. Markup such as <b> is not taken for a tag, since it is closed again or the target has it
// too.
class TagFinder {
 public:
  void add(std::string_view source, std::string_view target);
  std::vector<std::string> tags() const;  // of the pairs so far, sorted

 private:
  int64_t pairs_ = 0;
  int64_t pairs_with_candidate_ = 0;
  std::map<std::string, int64_t, std::less<>> candidates_;  // the number of pairs for each tag
};

}  // namespace attend
