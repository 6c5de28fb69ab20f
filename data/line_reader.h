#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace attend {

// Reads a text file, plain or compressed, a line at a time. Only LF ends a line.
class LineReader {
 public:
  // "-" is standard input.
  explicit LineReader(const std::string& path);

  // The next line, without its end. False after the last.
  bool next(std::string& line);

  int64_t lines_read() const;
  const std::string& name() const;  // for messages
};

std::vector<std::string> read_lines(const std::string& path);

}  // namespace attend
