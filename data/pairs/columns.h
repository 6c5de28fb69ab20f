#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/side.h"

namespace attend {

// Where source and target are in a file that holds both. At most one of `numbers` and `names` is
// set.
struct Columns {
  std::optional<BothSides<int64_t>> numbers;    // from 1
  std::optional<BothSides<std::string>> names;  // of header cells, keys or languages

  // From "1,2", "en,de" or "".
  static Columns parse(const std::string& text);
  bool operator==(const Columns&) const = default;
};

// Returns the index of `wanted` in `names`, ignoring case. Without an exact match, "en" finds
// "EN-US" and "en_US" finds "en", but "pt-BR" never finds "pt-PT". Throws an InputError if several
// names fit equally well.
std::optional<size_t> find_column(std::span<const std::string> names, std::string_view wanted,
                                  const std::string& file);
// find_column() for both sides. Returns nothing unless it finds two different columns.
std::optional<BothSides<size_t>> find_columns(std::span<const std::string> names,
                                              const BothSides<std::string>& wanted,
                                              const std::string& file);

// Throws the InputError for a file whose column names are `found`, where `columns` does not name
// two of them. `what` is the format's word for a column name, such as "key".
[[noreturn]] void refuse_columns(const Columns& columns, std::span<const std::string> found,
                                 std::string_view what, const std::string& file);

}  // namespace attend
