#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "core/base/utf8.h"
#include "data/noise/character_classes.h"
#include "data/verbatim/scanners.h"

namespace attend::verbatim {
namespace {

// Domains such as .it and .so are left out: they are more often a sentence without its space.
bool is_usual_top_domain(std::string_view label) {
  constexpr std::array<std::string_view, 31> kDomains{
      "com", "org", "net", "edu", "gov", "int", "info", "biz", "dev", "app", "io",
      "ai",  "co",  "eu",  "uk",  "de",  "fr",  "nl",   "ch",  "jp",  "cn",  "ru",
      "pl",  "br",  "ca",  "au",  "cz",  "kr",  "tv",   "ly",  "xyz"};
  return std::ranges::count(kDomains, label) > 0;
}

bool is_ip_address(std::string_view host) {
  in_addr address{};
  return inet_pton(AF_INET, std::string(host).c_str(), &address) == 1;
}

// Whether the character can be part of a mail's user or of a host, as in müller@bücher.de.
bool is_of_host(char32_t character) {
  if (character >= 0x80) return character_class(character).kind == CharacterClass::Kind::kLetter;
  const auto byte = static_cast<char>(character);
  return is_ascii_letter(byte) || is_ascii_digit(byte) || is_one_of(byte, "._+-");
}

size_t end_of_host(std::string_view text, size_t at) {
  for (std::string_view rest = text.substr(at); !rest.empty() && is_of_host(take_character(rest));)
    at = text.size() - rest.size();
  return at;
}

// The rest of an address, from within it. A script without spaces belongs to it only from a / or a
// = on, since the sentence may go on at once. The sentence's own punctuation is left out.
size_t end_of_path(std::string_view text, size_t at) {
  using Kind = CharacterClass::Kind;
  size_t end = at;
  int64_t open_brackets = 0;
  bool takes_unspaced = false;
  for (std::string_view rest = text.substr(at); !rest.empty();) {
    if (rest.starts_with("&gt;") || rest.starts_with("&lt;") || rest.starts_with("&quot;")) break;
    const char32_t character = take_character(rest);
    const char byte = character < 0x80 ? static_cast<char>(character) : 'x';
    if (character >= 0x80) {
      const Kind kind = character_class(character).kind;
      if (kind > Kind::kDigit && !(kind == Kind::kUnspacedLetter && takes_unspaced)) break;
    } else {
      takes_unspaced = is_one_of(byte, "/=#") || (takes_unspaced && is_one_of(byte, "_-("));
    }
    open_brackets += is_one_of(byte, "([{") ? 1 : is_one_of(byte, ")]}") ? -1 : 0;
    if (byte <= ' ' || byte == 0x7F || is_one_of(byte, "<>\"`") || open_brackets < 0) break;
    if (!is_one_of(byte, ".,;:!?'*([")) end = text.size() - rest.size();
  }
  return end;
}

}  // namespace

ScannedAddress address_around(std::string_view text, size_t at) {
  size_t begin = at;
  while (begin > 0 && is_of_host(last_character(text.substr(0, begin))))
    begin = utf8_prefix(text, begin - 1).size();
  while (begin < at && is_one_of(text[begin], "._+-")) ++begin;
  const auto up_to = [&](size_t end, bool is_address) {
    return ScannedAddress{{static_cast<int64_t>(begin), static_cast<int64_t>(end)}, is_address};
  };
  if (begin == at)
    return up_to(std::min(text.find_first_not_of("._+-", at + 1), text.size()), false);
  const size_t word_end = end_of_host(text, at);
  const std::string_view after_word = text.substr(word_end);
  if (after_word.starts_with("://") || text.substr(begin).starts_with("mailto:")) {
    begin += text.substr(begin, word_end - begin).rfind('.') + 1;  // npos + 1 is 0
    const size_t end = end_of_path(text, word_end);
    return up_to(std::max(end, word_end), end > word_end + 3);
  }
  const bool is_mail = after_word.starts_with('@');
  const size_t host_begin = is_mail ? word_end + 1 : begin;
  std::string_view host = text.substr(host_begin, end_of_host(text, host_begin) - host_begin);
  host = host.substr(0, host.find(".."));
  while (!host.empty() && is_one_of(host.back(), "._+-")) host.remove_suffix(1);
  const size_t host_end = host_begin + host.size();
  const size_t dot = host.rfind('.');
  const std::string_view top = dot == std::string_view::npos ? "" : host.substr(dot + 1);
  const bool is_named = top.size() >= 2 && !is_ascii_digit(top.front());
  if (is_mail) return up_to(is_named ? host_end : word_end, is_named);

  const char next = byte_at(text, host_end);
  const bool has_path = next == '/' || (next == ':' && is_ascii_digit(byte_at(text, host_end + 1)));
  const auto is_capital = [](char byte) { return byte >= 'A' && byte <= 'Z'; };
  // "Mio.Euro/Jahr" and "куб.м/час" are units.
  const bool may_be_domain =
      is_named && is_ascii(top) && std::ranges::none_of(top, is_capital) && dot > 2;
  const bool is_address = is_usual_top_domain(top) ||
                          (has_path && (may_be_domain || is_ip_address(host))) ||
                          (is_named && dot > 3 && lower_case(host.substr(0, 4)) == "www.");
  if (!is_address) return up_to(word_end, false);
  return up_to(has_path || is_one_of(next, "?#") ? end_of_path(text, host_end) : host_end, true);
}

}  // namespace attend::verbatim
