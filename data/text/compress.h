#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace attend {

// Whether the name ends in .gz, .bz2, .xz, .zst or .zstd.
bool is_named_as_compressed(const std::filesystem::path& file);

// `text` in the compression that the name of `file` calls for, or else as it is. Several results
// may be joined, and then unpack as one text.
std::string compressed_for(const std::filesystem::path& file, std::string_view text);

}  // namespace attend
