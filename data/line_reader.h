#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/gzip_check.h"

struct archive;

namespace attend {

// Reads a text file, plain or compressed, a line at a time. Only LF ends a line. A CR before it,
// and a byte order mark at the start of the file, are dropped.
class LineReader {
 public:
  // "-" is standard input.
  explicit LineReader(const std::string& path);

  // The next line, without its end. False after the last.
  bool next(std::string& line);

  int64_t lines_read() const { return lines_read_; }
  const std::string& name() const { return name_; }  // for messages
  std::optional<double> fraction_read() const;       // unknown for a pipe

 private:
  bool read_block();
  [[noreturn]] void fail(const char* reason) const;

  struct Free {
    void operator()(archive* input) const;
  };
  std::string name_;
  std::unique_ptr<archive, Free> input_;
  uintmax_t file_bytes_ = 0;
  std::optional<GzipCheck> gzip_check_;
  bool at_end_ = false;
  std::string_view unread_;  // the rest of the last block, which `input_` owns
  int64_t lines_read_ = 0;
};

std::vector<std::string> read_lines(const std::string& path);

// Throws the InputError that a LineReader would for a missing or forbidden file or for a folder,
// but opens nothing, so a pipe is left as it is.
void check_readable(const std::string& path);

// False for pipes and standard input.
bool can_be_read_twice(const std::string& path);

}  // namespace attend
