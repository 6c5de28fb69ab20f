#include "interop/files/npy.h"

#include <fmt/ranges.h>

#include <regex>
#include <sstream>

#include "core/base/errors.h"

namespace attend {
namespace {

// Then the header's length in two bytes, the header, and the values.
constexpr std::string_view kNpyMagic("\x93NUMPY\x01\x00", 8);
constexpr size_t kBeforeHeader = kNpyMagic.size() + 2;

}  // namespace

NpyArray NpyArray::parse(std::string_view file, std::string_view origin) {
  constexpr size_t kMostHeaderBytes = 512;  // std::regex recurses for each character
  static const std::regex fields(
      R"(\{'descr': '([<|]\w(\d))', 'fortran_order': False, 'shape': \(((?:\d{1,10}, )*(?:\d{1,10},?)?)\), \}\s*)");
  const auto refuse = [&](std::string_view reason) {
    throw InputError("{} is damaged, or is not a plain array of numpy's: {}", origin, reason);
  };
  if (!file.starts_with(kNpyMagic) || file.size() < kBeforeHeader) refuse("it begins otherwise");
  const size_t length = static_cast<uint8_t>(file[kBeforeHeader - 2]) +
                        256U * static_cast<uint8_t>(file[kBeforeHeader - 1]);
  const std::string header(file.substr(kBeforeHeader, length));
  std::smatch match;
  if (header.size() < length || length > kMostHeaderBytes ||
      !std::regex_match(header, match, fields)) {
    refuse("its header is not understood");
  }

  NpyArray array{.type = match[1], .values = file.substr(kBeforeHeader + length)};
  double bytes = std::stoi(match[2]);  // which cannot overflow
  std::istringstream sizes(match[3]);
  for (int64_t size = 0; sizes >> size; sizes.ignore()) bytes *= array.shape.emplace_back(size);
  if (bytes == 0 || bytes != static_cast<double>(array.values.size()))
    refuse("its values do not fill its shape");
  return array;
}

std::string NpyArray::to_file() const {
  constexpr int64_t kAlignment = 64;
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   type, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  header.resize(round_up(kBeforeHeader + header.size() + 1, kAlignment) - kBeforeHeader - 1, ' ');
  header += '\n';
  return fmt::format("{}{}{}{}{}", kNpyMagic, static_cast<char>(header.size()),
                     static_cast<char>(header.size() >> 8), header, values);
}

}  // namespace attend
