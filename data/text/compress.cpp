#include "data/text/compress.h"

#include <archive.h>
#include <archive_entry.h>

#include <map>

#include "core/base/errors.h"
#include "core/base/utf8.h"
#include "data/text/archive.h"

namespace attend {
namespace {

int filter_for(const std::filesystem::path& file) {
  static const std::map<std::string, int> filters{{".gz", ARCHIVE_FILTER_GZIP},
                                                  {".bz2", ARCHIVE_FILTER_BZIP2},
                                                  {".xz", ARCHIVE_FILTER_XZ},
                                                  {".zst", ARCHIVE_FILTER_ZSTD},
                                                  {".zstd", ARCHIVE_FILTER_ZSTD}};
  const auto found = filters.find(lower_case(file.extension().string()));
  return found == filters.end() ? ARCHIVE_FILTER_NONE : found->second;
}

}  // namespace

bool is_named_as_compressed(const std::filesystem::path& file) {
  return filter_for(file) != ARCHIVE_FILTER_NONE;
}

std::string compressed_for(const std::filesystem::path& file, std::string_view text) {
  if (!is_named_as_compressed(file)) return std::string(text);
  std::string packed;
  const ArchivePtr writer(archive_write_new(), archive_write_free);
  const auto check = [&](int64_t status) {
    if (status >= ARCHIVE_OK) return;
    const char* reason = archive_error_string(writer.get());
    throw Error("cannot compress {}: {}", file, reason != nullptr ? reason : "libarchive failed");
  };
  const auto collect = [](archive*, void* into, const void* bytes, size_t count) -> la_ssize_t {
    static_cast<std::string*>(into)->append(static_cast<const char*>(bytes), count);
    return static_cast<la_ssize_t>(count);
  };
  check(archive_write_add_filter(writer.get(), filter_for(file)));
  if (filter_for(file) == ARCHIVE_FILTER_GZIP) {  // the same text then gives the same bytes
    check(archive_write_set_filter_option(writer.get(), "gzip", "timestamp", nullptr));
  }
  check(archive_write_set_format_raw(writer.get()));
  check(archive_write_set_bytes_per_block(writer.get(), 0));  // no padding
  check(archive_write_open(writer.get(), &packed, nullptr, collect, nullptr));
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  check(archive_write_header(writer.get(), entry.get()));
  check(archive_write_data(writer.get(), text.data(), text.size()));
  check(archive_write_close(writer.get()));
  return packed;
}

}  // namespace attend
