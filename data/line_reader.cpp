#include "data/line_reader.h"

#include <archive.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/errors.h"
#include "core/files.h"
#include "data/utf8.h"

namespace attend {
namespace {

constexpr std::string_view kStandardInput = "-";

void drop_byte_order_mark(std::string& first_line, const std::string& file) {
  if (first_line.starts_with("\xFF\xFE") || first_line.starts_with("\xFE\xFF")) {
    throw InputError("{} is UTF-16, where UTF-8 was expected: convert it with iconv", file);
  }
  if (first_line.starts_with(kByteOrderMark)) first_line.erase(0, kByteOrderMark.size());
}

}  // namespace

void LineReader::Free::operator()(archive* input) const {
  archive_read_free(input);
}

LineReader::LineReader(const std::string& path)
    : name_(path == kStandardInput ? "standard input" : path), input_(archive_read_new()) {
  constexpr size_t kBlockBytes = 1 << 18;
  check_readable(path);
  if (can_be_read_twice(path)) file_bytes_ = fs::file_size(path);

  // Only these filters: plain text can pass for the input of others, such as uuencode.
  archive_read_support_filter_gzip(input_.get());
  archive_read_support_filter_bzip2(input_.get());
  archive_read_support_filter_xz(input_.get());
  archive_read_support_filter_zstd(input_.get());
  archive_read_support_format_empty(input_.get());
  archive_read_support_format_raw(input_.get());
  const char* file = path == kStandardInput ? nullptr : path.c_str();
  if (archive_read_open_filename(input_.get(), file, kBlockBytes) != ARCHIVE_OK) {
    fail(archive_error_string(input_.get()));
  }
  const bool is_gzipped_once = archive_filter_code(input_.get(), 0) == ARCHIVE_FILTER_GZIP &&
                               archive_filter_code(input_.get(), 1) == ARCHIVE_FILTER_NONE;
  if (is_gzipped_once && can_be_read_twice(path)) gzip_check_.emplace();

  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(input_.get(), &entry);
  at_end_ = status == ARCHIVE_EOF;
  if (!at_end_ && status != ARCHIVE_OK) fail(archive_error_string(input_.get()));
}

bool LineReader::next(std::string& line) {
  line.clear();
  bool has_line_feed = false;
  while (!has_line_feed && (!unread_.empty() || read_block())) {
    const size_t end = unread_.find('\n');
    has_line_feed = end != std::string_view::npos;
    line += unread_.substr(0, end);
    unread_.remove_prefix(has_line_feed ? end + 1 : unread_.size());
  }
  if (lines_read_ == 0) drop_byte_order_mark(line, name_);
  if (!has_line_feed && line.empty()) return false;
  if (line.ends_with('\r')) line.pop_back();
  ++lines_read_;
  return true;
}

std::optional<double> LineReader::fraction_read() const {
  if (file_bytes_ == 0) return {};
  constexpr int kBeforeAnyFilter = -1;
  return static_cast<double>(archive_filter_bytes(input_.get(), kBeforeAnyFilter)) / file_bytes_;
}

bool LineReader::read_block() {
  if (at_end_) return false;
  const void* data = nullptr;
  size_t bytes = 0;
  la_int64_t offset = 0;
  const int status = archive_read_data_block(input_.get(), &data, &bytes, &offset);
  at_end_ = status == ARCHIVE_EOF;
  if (at_end_ && gzip_check_ && gzip_check_->shows_damage_in(name_)) fail("wrong checksum");
  if (at_end_) return false;
  if (status != ARCHIVE_OK) fail(archive_error_string(input_.get()));
  unread_ = {static_cast<const char*>(data), bytes};
  if (gzip_check_) gzip_check_->add(unread_);
  return true;
}

void LineReader::fail(const char* reason) const {
  throw InputError("{} is truncated or damaged ({}, after {} lines): copy or download it again",
                   name_, reason != nullptr ? reason : "it ends early", lines_read_);
}

std::vector<std::string> read_lines(const std::string& path) {
  LineReader reader(path);
  std::vector<std::string> lines;
  for (std::string line; reader.next(line);) lines.push_back(line);
  return lines;
}

void check_readable(const std::string& path) {
  if (path == kStandardInput) return;
  if (::access(path.c_str(), R_OK) != 0) {
    throw InputError("cannot read {}: {}", path, std::strerror(errno));
  }
  if (fs::is_directory(path)) {
    throw InputError("{} is a folder, where a text file was expected", path);
  }
}

bool can_be_read_twice(const std::string& path) {
  return path != kStandardInput && fs::is_regular_file(path);
}

}  // namespace attend
