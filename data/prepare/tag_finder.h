#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace attend {

// Finds the tags that training sources already begin with, as ">>deu<< The cat sleeps." does.
// Markup such as <b> is none: it is closed again, or the target has it too.
class TagFinder {
 public:
  void add(std::string_view source, std::string_view target);
  void end_corpus();  // each is judged by itself

  const std::set<std::string>& tags() const { return tags_; }

 private:
  int64_t pairs_ = 0;
  int64_t pairs_with_candidate_ = 0;
  std::map<std::string, int64_t, std::less<>> candidates_;  // with the pairs that begin so
  std::set<std::string> tags_;
};

}  // namespace attend
