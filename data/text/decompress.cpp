#include "data/text/decompress.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <future>

#include "core/base/errors.h"
#include "data/text/archive.h"

namespace attend {
namespace {

// libarchive skips gzip's checksum, and most damage to a gzip file still unpacks, to wrong text.
class Gunzip : public ByteFilter {
 public:
  explicit Gunzip(ByteStreamPtr input) : ByteFilter(std::move(input)) {
    constexpr int kWithGzipHeader = 16;
    if (inflateInit2(&zlib_, MAX_WBITS + kWithGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  ~Gunzip() override { inflateEnd(&zlib_); }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;

 private:
  std::string_view produce() override {
    zlib_.next_out = reinterpret_cast<Bytef*>(block_.data());
    zlib_.avail_out = block_.size();
    while (zlib_.avail_out == block_.size()) {
      if (packed_.empty()) packed_ = input().read();
      if (!in_member_) {  // another member may follow, as in `cat a.gz b.gz`, or zero padding
        if (packed_.empty()) return {};
        packed_.remove_prefix(std::min(packed_.find_first_not_of('\0'), packed_.size()));
        if (packed_.empty()) continue;
        inflateReset(&zlib_);
      }
      zlib_.next_in = reinterpret_cast<const Bytef*>(packed_.data());
      zlib_.avail_in = packed_.size();
      const int status = inflate(&zlib_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END) {
        refuse_damaged(*this, zlib_.msg != nullptr ? zlib_.msg : "it ends early");
      }
      packed_.remove_prefix(packed_.size() - zlib_.avail_in);
      in_member_ = status != Z_STREAM_END;
    }
    return std::string_view(block_).substr(0, block_.size() - zlib_.avail_out);
  }

  z_stream zlib_{};
  bool in_member_ = false;
  std::string_view packed_;
  std::string block_ = std::string(1 << 18, '\0');
};

class Decompress : public ByteFilter {
 public:
  explicit Decompress(ByteStreamPtr packed)
      : ByteFilter(std::move(packed)),
        archive_(input(), Archive::Kind::kCompressedFile),
        at_end_(!archive_.next_member()) {}

 private:
  std::string_view produce() override {
    const std::string_view block = at_end_ ? "" : archive_.read();
    at_end_ = block.empty();
    if (at_end_ && archive_.left_input_unread()) refuse_damaged(*this, "bytes follow its end");
    return block;
  }

  Archive archive_;
  bool at_end_;
};

// Unpacks a file's next megabyte on another thread, while the caller works on the last.
class UnpackAhead : public ByteStream {
 public:
  explicit UnpackAhead(ByteStreamPtr input) : ByteStream(input->name()), input_(std::move(input)) {}

  std::optional<double> fraction_read() const override { return block_.fraction_read; }

 private:
  struct Block {
    std::string bytes;
    std::optional<double> fraction_read = 0;
    std::exception_ptr failure;  // which comes after `bytes`
  };

  Block unpack() {
    constexpr size_t kLeastBytes = 1 << 20;
    Block block;
    try {
      while (block.bytes.size() < kLeastBytes && !input_->peek().empty())
        block.bytes += input_->read();
    } catch (const std::exception&) {
      block.failure = std::current_exception();
    }
    block.fraction_read = input_->fraction_read();
    return block;
  }

  std::string_view produce() override {
    if (block_.failure) std::rethrow_exception(block_.failure);
    block_ = next_.valid() ? next_.get() : unpack();
    if (block_.bytes.empty()) return block_.failure ? produce() : std::string_view();
    if (!block_.failure) next_ = std::async(std::launch::async, &UnpackAhead::unpack, this);
    return block_.bytes;
  }

  bool is_idle() const override { return false; }

  ByteStreamPtr input_;
  Block block_;
  std::future<Block> next_;  // last, since its destructor waits for the thread
};

}  // namespace

ByteStreamPtr decompressed(ByteStreamPtr stream) {
  constexpr int kMostLayers = 2;  // web servers compress what is compressed already
  const ByteStream* const given = stream.get();
  const bool is_file = stream->fraction_read().has_value();  // a pipe is read only as it is needed
  for (int layer = 0; layer < kMostLayers; ++layer) {
    if (stream->starts_with("\x1F\x8B")) {
      stream = std::make_unique<Gunzip>(std::move(stream));
    } else if (is_compressed(stream->peek_header())) {
      stream = std::make_unique<Decompress>(std::move(stream));
    }
  }
  if (stream.get() == given || !is_file) return stream;
  return std::make_unique<UnpackAhead>(std::move(stream));
}

}  // namespace attend
