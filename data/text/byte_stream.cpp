#include "data/text/byte_stream.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "core/base/errors.h"
#include "core/base/files.h"

namespace attend {
namespace {

constexpr std::string_view kStandardInput = "-";

[[noreturn]] void refuse_unreadable(const std::string& name) {
  throw InputError("cannot read {}: {}", name, std::strerror(errno));
}

class InputFile : public ByteStream {
 public:
  explicit InputFile(const std::string& path)
      : ByteStream(path == kStandardInput ? "standard input" : path),
        size_(can_be_read_twice(path) ? fs::file_size(path) : 0),
        descriptor_(path == kStandardInput
                        ? ::dup(STDIN_FILENO)
                        : ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    if (descriptor_ < 0) refuse_unreadable(name());
  }
  ~InputFile() override { ::close(descriptor_); }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  std::optional<double> fraction_read() const override {
    return size_ == 0 ? std::nullopt : std::optional(static_cast<double>(bytes_read_) / size_);
  }

 private:
  std::string_view produce() override {
    while (!at_end_) {
      // A named pipe reads as empty until its writer comes, for whom poll() waits.
      pollfd readable{.fd = descriptor_, .events = POLLIN};
      const ssize_t count =
          ::poll(&readable, 1, -1) < 0 ? -1 : ::read(descriptor_, block_.data(), block_.size());
      if (count < 0 && errno != EINTR && errno != EAGAIN) refuse_unreadable(name());
      at_end_ = count == 0;
      if (count <= 0) continue;
      bytes_read_ += count;
      return std::string_view(block_).substr(0, count);
    }
    return {};
  }

  bool is_idle() const override {
    constexpr int kPatienceMilliseconds = 20;
    pollfd readable{.fd = descriptor_, .events = POLLIN};
    return !at_end_ && ::poll(&readable, 1, kPatienceMilliseconds) == 0;
  }

  uintmax_t size_;
  int descriptor_;
  uintmax_t bytes_read_ = 0;
  bool at_end_ = false;
  std::string block_ = std::string(1 << 18, '\0');
};

}  // namespace

std::string_view ByteStream::read() {
  peek();
  return std::exchange(ahead_, {});
}

std::string ByteStream::read_all(size_t most_bytes) {
  std::string all;
  for (std::string_view block = read(); !block.empty(); block = read()) {
    if (all.append(block).size() <= most_bytes) continue;
    throw InputError("{} is larger than the {} MiB that such a file may be", name_,
                     most_bytes >> 20);
  }
  return all;
}

std::string_view ByteStream::peek(size_t bytes) {
  if (ahead_.empty()) ahead_ = produce();
  while (!ahead_.empty() && ahead_.size() < bytes) {
    joined_ = std::string(ahead_);
    const std::string_view more = produce();
    ahead_ = joined_.append(more);
    if (more.empty()) break;
  }
  return ahead_;
}

std::string_view ByteStream::peek_header() {
  constexpr size_t kHeaderBytes = 512;  // tar's, which is the longest
  std::string_view header = peek();
  for (size_t bytes = 0; header.size() > bytes && header.size() < kHeaderBytes &&
                         header.find('\n') == std::string_view::npos;) {
    bytes = header.size();
    header = peek(bytes + 1);
  }
  return header;
}

bool ByteStream::starts_with(std::string_view magic) {
  for (size_t bytes = 1; bytes <= magic.size(); ++bytes) {
    if (!peek(bytes).starts_with(magic.substr(0, bytes))) return false;
  }
  return true;
}

ByteStreamPtr open_file(const std::string& path) {
  check_readable(path);
  return std::make_unique<InputFile>(path);
}

void check_readable(const std::string& path) {
  if (path == kStandardInput) return;
  if (::access(path.c_str(), R_OK) != 0) refuse_unreadable(path);
  if (fs::is_directory(path)) {
    throw InputError("{} is a folder, where a text file was expected", path);
  }
}

bool can_be_read_twice(const std::string& path) {
  return path != kStandardInput && fs::is_regular_file(path);
}

}  // namespace attend
