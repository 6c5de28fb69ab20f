#include "data/text/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include "core/base/errors.h"

namespace attend {

void refuse_damaged(const ByteStream& stream, std::string_view reason) {
  throw InputError("{} is truncated or damaged ({}): copy or download it again", stream.name(),
                   reason);
}

Archive::Archive(ByteStream& input, Kind kind)
    : input_(input), archive_(archive_read_new(), archive_read_free) {
  if (kind == Kind::kCompressedFile) {
    archive_read_support_filter_bzip2(archive_.get());
    archive_read_support_filter_xz(archive_.get());
    archive_read_support_filter_zstd(archive_.get());
    archive_read_support_format_empty(archive_.get());
    archive_read_support_format_raw(archive_.get());
  } else {
    archive_read_support_format_tar(archive_.get());
    archive_read_support_format_zip_streamable(archive_.get());
  }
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
