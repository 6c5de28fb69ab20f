#include "data/gzip_check.h"

#include <zlib.h>

#include <string>

#include "data/mapped_file.h"

// The layout of a gzip file and its CRC-32 are those of RFC 1952.
namespace attend {
namespace {

// Compressed data passes for a header about once in 100 GB.
bool has_second_header(std::string_view packed) {
  constexpr std::string_view kMagic = "\x1F\x8B\x08";
  constexpr size_t kHeaderBytes = 10;
  for (size_t at = packed.find(kMagic, 1); at != std::string_view::npos;
       at = packed.find(kMagic, at + 1)) {
    if (at + kHeaderBytes > packed.size()) break;
    const uint8_t flags = packed[at + 3];
    const uint8_t effort = packed[at + 8];
    const uint8_t system = packed[at + 9];
    if (flags < 32 && effort <= 4 && effort % 2 == 0 && (system < 20 || system == 255)) return true;
  }
  return false;
}

}  // namespace

void GzipCheck::add(std::string_view unpacked) {
  crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(unpacked.data()), unpacked.size());
  bytes_ += unpacked.size();
}

bool GzipCheck::shows_damage_in(const std::filesystem::path& file) const {
  const MappedFile mapped(file);
  const std::string_view packed(reinterpret_cast<const char*>(mapped.bytes().data()),
                                mapped.bytes().size());
  std::string trailer;
  for (const uint32_t field : {crc_, bytes_}) {
    for (int shift = 0; shift < 32; shift += 8) trailer += static_cast<char>(field >> shift);
  }
  return !packed.ends_with(trailer) && !has_second_header(packed);
}

}  // namespace attend
