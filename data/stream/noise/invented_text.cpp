#include "data/stream/noise/invented_text.h"

#include <algorithm>

#include "core/base/utf8.h"

// Each draw is a statement of its own, since C++ leaves the order of a call's arguments open.
namespace attend {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kSmallLetters = "abcdefghijklmnopqrstuvwxyz";
constexpr std::string_view kLettersAndDigits =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

}  // namespace

TextInventor::TextInventor(std::string_view sentence, Random& random) : random_(random) {
  for_each_word(sentence, [&](std::string_view word) {
    const auto is_letter = [](char byte) { return byte >= 'a' && byte <= 'z'; };
    if (word.size() >= 3 && std::ranges::all_of(word.substr(1), is_letter) && is_ascii(word) &&
        std::isalpha(word.front()) != 0) {
      words_.push_back(word);
    }
  });
}

std::string_view TextInventor::one_of(std::initializer_list<std::string_view> choices) {
  return choices.begin()[random_.below(choices.size())];
}

std::string TextInventor::characters(std::string_view alphabet, uint64_t fewest, uint64_t most) {
  std::string text(fewest + random_.below(most - fewest + 1), ' ');
  for (char& character : text) character = alphabet[random_.below(alphabet.size())];
  return text;
}

std::string TextInventor::word() {
  if (words_.empty() || one_in(4)) return characters(kSmallLetters, 2, 6);
  std::string word(words_[random_.below(words_.size())]);
  if (one_in(5)) word.resize(2 + random_.below(word.size() - 1));
  return one_in(12) ? title_case(word) : lower_case(word);
}

std::string TextInventor::name(std::string_view joints) {
  std::string text = word();
  if (one_in(3)) {
    text += characters(joints, 0, 1);
    text += word();
  }
  return one_in(6) ? text + characters(kDigits, 1, 4) : text;
}

std::string TextInventor::host() {
  std::string text = name("-.") + '.';
  text += one_in(2) ? std::string(one_of({"com", "com", "org", "net", "edu", "gov", "io", "co.uk"}))
                    : characters(kSmallLetters, 2, 3);
  return text;
}

// Marks between digits are left to the corpus, since languages write them differently.
std::string TextInventor::number() {
  std::string text = characters(kDigits, 1, one_in(3) ? 10 : 6);
  if (one_in(6)) {
    text += characters("-/", 1, 1);
    text += characters(kDigits, 1, 5);
  }
  return text;
}

std::string TextInventor::address() {
  if (one_in(4)) {
    const std::string user = name("._-");
    return user + '@' + host();
  }
  std::string text(one_of({"https://", "https://www.", "http://", "http://www.", "www.", ""}));
  text += host();
  if (one_in(30)) text += ':' + characters(kDigits, 2, 4);
  const uint64_t folders = random_.below(4);
  for (uint64_t i = 0; i < folders; ++i) {
    text += '/';
    text += one_in(6)   ? characters(kDigits, 1, 5)
            : one_in(6) ? characters(kLettersAndDigits, 2, 8)
                        : name("-_");
  }
  if (folders > 0 && one_in(4)) text += one_of({".html", ".htm", ".php", ".pdf", "/"});
  for (char joint = '?'; folders > 0 && one_in(3); joint = '&') {
    text += joint + (one_in(2) ? characters(kSmallLetters, 1, 2) : word()) + '=';
    text += one_in(2) ? characters(kDigits, 1, 6) : name("+_");
  }
  return one_in(15) ? text + '#' + word() : text;
}

std::string TextInventor::placeholder() {
  if (one_in(2)) return '{' + characters(one_in(3) ? kDigits : "0012", 1, 1) + '}';
  if (one_in(2)) {
    const std::string place = one_in(3) ? characters("1234", 1, 1) + '$' : "";
    return '%' + place + characters("ssddf", 1, 1);
  }
  const std::string braced = '{' + word() + '}';
  return one_in(3) ? '{' + braced + '}' : one_in(2) ? '$' + braced : braced;
}

std::string TextInventor::emoji() {
  std::string text;
  do {
    const bool is_face = one_in(2);
    append_utf8(is_face ? 0x1F600 + random_.below(0x50) : 0x1F330 + random_.below(0x1C0), text);
  } while (one_in(4));
  return text;
}

std::string TextInventor::anything() {
  switch (random_.below(5)) {
    case 0:
      return number();
    case 1:
      return placeholder();
    case 2:
      return characters(kLettersAndDigits, 3, 10);
    default:
      return address();
  }
}

std::pair<std::string, std::string> TextInventor::tags() {
  const std::string element(one_in(3) ? word() : one_of({"b", "i", "a", "em", "strong", "span"}));
  const std::string attribute = one_in(6) ? " id=\"" + characters(kDigits, 1, 2) + '"' : "";
  return {'<' + element + attribute + '>', "</" + element + '>'};
}

}  // namespace attend
