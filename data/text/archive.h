#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "data/text/byte_stream.h"

struct archive;

namespace attend {

using ArchivePtr = std::unique_ptr<archive, int (*)(archive*)>;

[[noreturn]] void refuse_damaged(const ByteStream& stream, std::string_view reason);

// Both tell a format from a file's first bytes. Given the stream itself, libarchive would read
// ahead, and so block on a short line from a terminal or a pipe.
bool is_compressed(std::string_view header);                                 // bzip2, xz or zstd
std::optional<std::string_view> archive_format_of(std::string_view header);  // "tar" or "zip"

// Reads every member of a zip file, and throws an InputError if one does not match its checksum.
void verify_zip(const std::string& file);

// libarchive, reading from a stream.
class Archive {
 public:
  enum class Kind {
    kCompressedFile,  // bzip2, xz or zstd: one member
    kTarOrZip,
  };
  Archive(ByteStream& input, Kind kind);
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;

  // The path of the next regular file, if there is one. Links and folders are skipped.
  std::optional<std::string> next_member();
  // The next block of that member. Empty at its end.
  std::string_view read();

  // After the last member: whether trailing bytes follow, which libarchive ignores.
  bool left_input_unread();

 private:
  void check(int status) const;

  ByteStream& input_;
  int64_t supplied_bytes_ = 0;
  std::exception_ptr input_failure_;  // which must not unwind through libarchive's C
  ArchivePtr archive_;
};

}  // namespace attend
