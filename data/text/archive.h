#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "data/text/byte_stream.h"

struct archive;

namespace attend {

[[noreturn]] void refuse_damaged(const ByteStream& stream, std::string_view reason);

// libarchive, reading from a stream.
class Archive {
 public:
  enum class Kind {
    kCompressedFile,  // bzip2, xz or zstd: one member
    kBundle,          // tar or zip
  };
  Archive(ByteStream& input, Kind kind);
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;

  // The path of the next regular file, if there is one. Links and folders are passed over.
  std::optional<std::string> next_member();
  // Of that member. Empty at its end.
  std::string_view read();

  // After the last member: whether libarchive took something for the end that is not.
  bool left_input_unread();

 private:
  void check(int status) const;

  ByteStream& input_;
  int64_t supplied_bytes_ = 0;
  std::exception_ptr input_failure_;  // which must not unwind through libarchive's C
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace attend
