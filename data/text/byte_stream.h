#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace attend {

// Bytes from a file or a pipe, in blocks. Nothing waits for more input than it needs, so a program
// at the other end of a pipe gets each answer before it asks again.
class ByteStream {
 public:
  explicit ByteStream(std::string name) : name_(std::move(name)) {}
  virtual ~ByteStream() = default;

  const std::string& name() const { return name_; }         // for messages
  virtual std::optional<double> fraction_read() const = 0;  // unknown for a pipe

  // The next block, which is valid until the next call. Empty only at the end.
  std::string_view read();
  // Throws an InputError if there is more than `most_bytes`.
  std::string read_all(size_t most_bytes);
  // What read() would return, made at least `bytes` long unless the stream ends first.
  std::string_view peek(size_t bytes = 1);
  // Like peek(), with enough bytes to tell a file's format. It never waits for a second line.
  std::string_view peek_header();
  bool starts_with(std::string_view magic);
  // Whether whoever writes to a pipe or a terminal has paused.
  bool would_wait() const { return ahead_.empty() && is_idle(); }

 private:
  virtual std::string_view produce() = 0;  // the next block; empty at the end
  virtual bool is_idle() const = 0;        // whether produce() would have to wait for input

  std::string name_;
  std::string_view ahead_;
  std::string joined_;  // what `ahead_` views, where it is several blocks
};

using ByteStreamPtr = std::unique_ptr<ByteStream>;

// A stream that decodes another.
class ByteFilter : public ByteStream {
 public:
  explicit ByteFilter(ByteStreamPtr input) : ByteStream(input->name()), input_(std::move(input)) {}
  std::optional<double> fraction_read() const override { return input_->fraction_read(); }

 protected:
  ByteStream& input() { return *input_; }

 private:
  bool is_idle() const override { return input_->would_wait(); }

  ByteStreamPtr input_;
};

// "-" is standard input. Does not wait for the writer of a named pipe, who may be opening another.
ByteStreamPtr open_file(const std::string& path);

// Throws the InputError that open_file() would for a missing or forbidden file or for a folder,
// but opens nothing, so a pipe is left as it is.
void check_readable(const std::string& path);

// False for pipes and standard input.
bool can_be_read_twice(const std::string& path);

}  // namespace attend
