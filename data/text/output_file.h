#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <span>
#include <string>

// Where a command's text goes. It is compressed if the file's name calls for that.
namespace attend {

// Writes at once: to standard output ("-"), a pipe, a device or a file.
class OutputStream {
 public:
  explicit OutputStream(const std::string& path);
  void write(std::string_view text);

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::ofstream file_;
  bool has_begun_ = false;
};

// A file that takes the place of an older one only when it is whole. A stream is written at once.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void add(std::string_view text);
  void finish();
  // These two follow finish().
  void remove_older();
  void publish();

 private:
  void flush();

  std::string name_;                   // as given, which may be a link to `destination_`
  std::filesystem::path destination_;  // empty for a stream
  std::filesystem::path draft_;
  std::optional<OutputStream> stream_;
  std::string pending_;
};

bool is_stream(const std::string& path);  // "-", a pipe or a device

// Also by a link, or as the file that the shell has made a standard stream.
bool are_one_file(const std::string& one, const std::string& another);

// Throws an InputError if `output` is one of the `inputs`. "-" is the standard stream.
void check_is_no_input(const std::string& output, std::span<const std::string> inputs);

}  // namespace attend
