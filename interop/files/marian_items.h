#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/flat_layout.h"

namespace attend {

// One named array of Marian's .bin file.
struct MarianItem {
  // Marian's codes. The low byte is the size of an element. The values of kIntgemm8 are followed by
  // the fp32 factor that they were multiplied by before rounding.
  enum Type : uint64_t { kText = 0x101, kFloat16 = 0x402, kFloat32 = 0x404, kIntgemm8 = 0x4101 };

  std::string name;
  Type type;
  Shape shape;
  std::string_view values;  // without the padding that follows them in the file
};

bool begins_like_marian_bin(std::string_view file);

// `file` is the content of a .bin file, and the items' `values` point into it. Throws an InputError
// that names `origin` if the file is damaged, or has an array of another type.
std::vector<MarianItem> parse_marian_bin(std::string_view file, std::string_view origin);
std::string to_marian_bin(std::span<const MarianItem> items);

}  // namespace attend
