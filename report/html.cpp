#include "report/html.h"

#include <fmt/format.h>

#include <array>

namespace attend {

std::string escaped(std::string_view text) {
  constexpr std::string_view kSpecial = "<>&\"'";
  std::string safe;
  for (const char letter : text) {
    safe += kSpecial.find(letter) == std::string_view::npos ? std::string(1, letter)
                                                            : fmt::format("&#{};", int{letter});
  }
  return safe;
}

const char* colour_of(size_t index) {
  constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                "#e69f00", "#56b4e9", "#000000"};
  return kColours[index % kColours.size()];
}

}  // namespace attend
