#include "data/text/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include "core/base/errors.h"
#include "core/base/utf8.h"

namespace attend {
namespace {

// Without gzip, whose CRC libarchive does not check.
ArchivePtr new_reader(Archive::Kind kind) {
  ArchivePtr reader(archive_read_new(), archive_read_free);
  if (kind == Archive::Kind::kCompressedFile) {
    archive_read_support_filter_bzip2(reader.get());
    archive_read_support_filter_xz(reader.get());
    archive_read_support_filter_zstd(reader.get());
    archive_read_support_format_empty(reader.get());
    archive_read_support_format_raw(reader.get());
  } else {
    archive_read_support_format_tar(reader.get());
    archive_read_support_format_zip_streamable(reader.get());
  }
  return reader;
}

}  // namespace

void refuse_damaged(const ByteStream& stream, std::string_view reason) {
  throw InputError("{} is truncated or damaged ({}): copy or download it again", stream.name(),
                   reason);
}

bool is_compressed(std::string_view header) {
  const ArchivePtr reader = new_reader(Archive::Kind::kCompressedFile);
  // Opening fails only where a filter took the header and then ran out of data, or found damage.
  return archive_read_open_memory(reader.get(), header.data(), header.size()) != ARCHIVE_OK ||
         archive_filter_code(reader.get(), 0) != ARCHIVE_FILTER_NONE;
}

std::optional<std::string_view> archive_format_of(std::string_view header) {
  const ArchivePtr reader = new_reader(Archive::Kind::kTarOrZip);
  if (archive_read_open_memory(reader.get(), header.data(), header.size()) != ARCHIVE_OK) return {};
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(reader.get(), &entry);
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return {};
  return archive_format(reader.get()) == ARCHIVE_FORMAT_ZIP ? "zip" : "tar";
}

// By the directory at the file's end, since PyTorch gives no member's size before its bytes.
void verify_zip(const std::string& file) {
  constexpr size_t kBlockBytes = 1 << 20;
  const ArchivePtr reader(archive_read_new(), archive_read_free);
  archive_read_support_format_zip_seekable(reader.get());
  std::string block(kBlockBytes, '\0');
  int64_t status = archive_read_open_filename(reader.get(), file.c_str(), kBlockBytes);
  for (archive_entry* entry = nullptr; status == ARCHIVE_OK;) {
    status = archive_read_next_header(reader.get(), &entry);
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) break;
    do {
      status = archive_read_data(reader.get(), block.data(), block.size());
    } while (status > 0);
  }
  if (status == ARCHIVE_EOF) return;
  const char* reason = archive_error_string(reader.get());
  throw InputError("{} is damaged or cut short ({}): copy or download it again", file,
                   trimmed(reason != nullptr ? reason : "it ends early"));
}

Archive::Archive(ByteStream& input, Kind kind) : input_(input), archive_(new_reader(kind)) {
  const auto supply = [](archive*, void* context, const void** data) -> la_ssize_t {
    Archive& self = *static_cast<Archive*>(context);
    try {
      const std::string_view block = self.input_.read();
      *data = block.data();
      self.supplied_bytes_ += std::ssize(block);
      return std::ssize(block);
    } catch (...) {
      self.input_failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  check(archive_read_open(archive_.get(), this, nullptr, supply, nullptr));
}

std::optional<std::string> Archive::next_member() {
  for (archive_entry* entry = nullptr;;) {
    const int status = archive_read_next_header(archive_.get(), &entry);
    check(status == ARCHIVE_WARN ? ARCHIVE_OK : status);  // such as a name in another locale
    if (status == ARCHIVE_EOF) return {};
    const char* path = archive_entry_pathname(entry);
    const bool is_file =
        archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr;
    if (is_file && path != nullptr) return path;
  }
}

std::string_view Archive::read() {
  const void* data = nullptr;
  size_t bytes = 0;
  for (la_int64_t offset = 0; bytes == 0;) {
    const int status = archive_read_data_block(archive_.get(), &data, &bytes, &offset);
    check(status);
    if (status == ARCHIVE_EOF) return {};
  }
  return {static_cast<const char*>(data), bytes};
}

bool Archive::left_input_unread() {
  constexpr int kBeforeAnyFilter = -1;
  return archive_filter_bytes(archive_.get(), kBeforeAnyFilter) < supplied_bytes_ ||
         !input_.peek().empty();
}

void Archive::check(int status) const {
  if (input_failure_) std::rethrow_exception(input_failure_);
  if (status == ARCHIVE_OK || status == ARCHIVE_EOF) return;
  const char* reason = archive_error_string(archive_.get());
  refuse_damaged(input_, reason != nullptr ? reason : "it ends early");
}

}  // namespace attend
