#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace attend {

// libarchive checks the checksums of bzip2, xz and zstd, but skips gzip's, and most damage to a
// gzip file still unpacks, to wrong text. This makes the check that it leaves out.
class GzipCheck {
 public:
  void add(std::string_view unpacked);

  // Whether what was added differs from what the trailer of `file` describes. False for several
  // gzip files joined into one, where the trailer describes only the last.
  bool shows_damage_in(const std::filesystem::path& file) const;

 private:
  uint32_t crc_ = 0;
  uint32_t bytes_ = 0;  // modulo 2^32, as in the trailer
};

}  // namespace attend
