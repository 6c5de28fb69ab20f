#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/random.h"

namespace attend {

// Makes up the kinds of text that a translation must copy. They are built of random characters and
// of a sentence's own words, so that a model cannot learn them by heart.
class TextInventor {
 public:
  TextInventor(std::string_view sentence, Random& random);

  std::string number();
  std::string address();      // of the web, or for mail
  std::string placeholder();  // a format string; half of them are {0} to {9}
  std::string emoji();
  std::string anything();                      // one of those, or a code of random characters
  std::pair<std::string, std::string> tags();  // the opening one and the closing one

 private:
  bool one_in(uint64_t cases) { return random_.below(cases) == 0; }
  std::string_view one_of(std::initializer_list<std::string_view> choices);
  std::string characters(std::string_view alphabet, uint64_t fewest, uint64_t most);
  std::string word();
  std::string name(std::string_view joints);  // one or two words, perhaps with digits
  std::string host();

  std::vector<std::string_view> words_;  // of the sentence, in ASCII letters
  Random& random_;
};

}  // namespace attend
