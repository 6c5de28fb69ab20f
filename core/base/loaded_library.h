#pragma once

#include <link.h>

#include <filesystem>
#include <optional>
#include <string_view>

namespace attend {

// The first shared library in this process whose file name begins with `prefix`.
inline std::optional<std::filesystem::path> loaded_library(std::string_view prefix) {
  for (const link_map* library = _r_debug.r_map; library != nullptr; library = library->l_next) {
    std::filesystem::path file = library->l_name;
    if (file.filename().string().starts_with(prefix)) return file;
  }
  return std::nullopt;
}

}  // namespace attend
