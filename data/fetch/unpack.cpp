#include "data/fetch/unpack.h"

#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/progress.h"
#include "data/text/archive.h"
#include "data/text/decompress.h"
#include "data/text/other_formats.h"

namespace attend {
namespace {

class Digest {
 public:
  explicit Digest(const EVP_MD* algorithm) {
    if (EVP_DigestInit(context_.get(), algorithm) != 1) context_.reset();  // MD5 under FIPS
  }

  void add(std::string_view bytes) {
    if (context_) EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
  }

  std::string hex() {
    std::array<uint8_t, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    if (context_) EVP_DigestFinal(context_.get(), digest.data(), &size);
    return fmt::format("{:02x}", fmt::join(digest.begin(), digest.begin() + size, ""));
  }

 private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

template <class Source>
void copy_blocks(Source& source, const fs::path& file, const std::function<void()>& after_each) {
  std::ofstream output(file, std::ios::binary);
  for (std::string_view block = source.read(); output && !block.empty(); block = source.read()) {
    output << block;
    after_each();
  }
  if (!output.flush()) throw Error("cannot write {}: {}", file, std::strerror(errno));
  sync_to_disk(file);
}

}  // namespace

Receipt receipt_for(const fs::path& file) {
  const ByteStreamPtr input = open_file(file);
  Progress progress("Checking " + file.filename().string());
  Digest md5(EVP_md5());
  Digest sha256(EVP_sha256());
  int64_t bytes = 0;
  for (std::string_view block = input->read(); !block.empty(); block = input->read()) {
    md5.add(block);
    sha256.add(block);
    bytes += std::ssize(block);
    progress.update(fmt::format("{} MB", bytes / 1'000'000), input->fraction_read());
  }
  return {.bytes = bytes, .md5 = md5.hex(), .sha256 = sha256.hex()};
}

void unpack(const fs::path& file, const std::vector<std::string>& members, const fs::path& folder) {
  const ByteStreamPtr input = decompressed(open_file(file));
  Progress progress("Unpacking");
  const auto show = [&] { progress.update(file.filename(), input->fraction_read()); };
  const auto plain = [](const std::string& path) {
    return path.starts_with("./") ? path.substr(2) : path;
  };
  std::set<std::string> missing;
  for (const std::string& member : members) missing.insert(plain(member));
  if (members.empty()) {
    copy_blocks(*open_file(file), folder / file.filename(), show);
  } else {
    Archive archive(*input, Archive::Kind::kTarOrZip);
    for (std::optional<std::string> path; !missing.empty() && (path = archive.next_member());
         show()) {
      const auto wanted = missing.extract(plain(*path));
      if (wanted) copy_blocks(archive, folder / base_name(wanted.value()), show);
    }
  }
  while (!input->read().empty()) show();  // gzip's checksum comes last
  if (!missing.empty()) throw MissingMember("{} does not hold {}", file, fmt::join(missing, ", "));
}

// Marian's and PyTorch's own files are zip archives too.
bool is_archive(const fs::path& file) {
  const auto format = archive_format_of(decompressed(open_file(file))->peek(1 << 16));
  return format == "tar" || (format == "zip" && extension_of(file) == "zip");
}

std::vector<fs::path> unpack_all(const fs::path& file, const fs::path& folder) {
  const ByteStreamPtr input = decompressed(open_file(file));
  Progress progress("Unpacking");
  const auto show = [&] { progress.update(file.filename(), input->fraction_read()); };
  std::vector<fs::path> unpacked;
  Archive archive(*input, Archive::Kind::kTarOrZip);
  while (const std::optional<std::string> member = archive.next_member()) {
    const fs::path path = fs::path(*member).relative_path().lexically_normal();
    // ".." counts as hidden too.
    const auto is_hidden = [](const fs::path& part) { return part.string().starts_with('.'); };
    if (!path.has_filename() || std::ranges::any_of(path, is_hidden)) continue;
    fs::create_directories((folder / path).parent_path());
    copy_blocks(archive, unpacked.emplace_back(folder / path), show);
  }
  while (!input->read().empty()) show();  // gzip's checksum comes last
  return unpacked;
}

}  // namespace attend
