#include "data/fetch/fetch.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/log.h"
#include "data/fetch/fetched_corpus.h"
#include "data/fetch/transfer.h"
#include "data/fetch/unpack.h"

namespace attend {
namespace {

constexpr const char* kWorkFolder = ".fetching";

// The folder is named by a hash of the URL, so that an edited description gets no stale file.
fs::path work_file(const Download& download, const fs::path& work) {
  return work / fmt::format("{:016x}", hash64(download.url)) / download.file_name();
}

// Where the download lies, whole: in a mirror folder, or in `work`.
fs::path obtain(const Download& download, const FetchOptions& options, const fs::path& work) {
  constexpr std::string_view kFileScheme = "file://";
  std::string address = download.url;
  if (!options.mirror.empty()) {
    address = options.mirror + (options.mirror.ends_with('/') ? "" : "/") + download.file_name();
  }
  if (address.starts_with(kFileScheme)) address.erase(0, kFileScheme.size());
  if (address.find("://") == std::string::npos) {
    if (fs::is_regular_file(address)) return address;
    throw InputError("{} is not there. A mirror holds the files that fetch --list names", address);
  }
  const fs::path file = work_file(download, work);
  if (!fs::exists(file)) {
    fs::create_directories(file.parent_path());
    log::info("Downloading {}", address);
    transfer(address, file, options.retries);
  }
  return file;
}

Receipt verify(const Download& download, const fs::path& file, const FetchOptions& options) {
  Receipt receipt = receipt_for(file);
  receipt.url = download.url;
  if (options.skip_checksums) return receipt;
  for (const auto& [algorithm, expected] : download.checksums) {
    const std::string& found = algorithm == "md5" ? receipt.md5 : receipt.sha256;
    if (found != expected) {
      throw InputError(
          "{} has the {} checksum {}, where {} was expected: it is damaged, or another edition. "
          "Fetch it again, or take it as it is with --skip-checksums",
          download.file_name(), algorithm, found, expected);
    }
    receipt.verified = true;
  }
  return receipt;
}

std::vector<std::string> files_of(const CorpusDescription& corpus) {
  std::vector<std::string> names;
  for (const Download& download : corpus.downloads) {
    std::ranges::copy(download.yields(), std::back_inserter(names));
  }
  return names;
}

bool is_fetched_already(const CorpusDescription& corpus, const fs::path& out) {
  if (!fs::exists(out / FetchedCorpus::kFile)) return false;
  const FetchedCorpus there = FetchedCorpus::read(out);
  if (!std::ranges::equal(there.files, files_of(corpus), {}, &FileRecord::name) ||
      !std::ranges::equal(there.downloads, corpus.downloads, {}, &Receipt::url, &Download::url) ||
      there.layout != corpus.layout) {
    throw InputError("{} already holds {}, by another description: choose another folder", out,
                     there.name);
  }
  for (const FileRecord& file : there.files) file.check_content(out);
  return true;
}

// Refuses to replace a file at `place`, unless it equals `ours`. An equal file was left by a call
// that was cut short while it moved its files there.
void check_nothing_is_lost(const fs::path& ours, const fs::path& place) {
  if (!fs::exists(fs::symlink_status(place))) return;
  if (fs::exists(ours) && fs::is_regular_file(place) && hash_file(ours) == hash_file(place)) return;
  throw InputError("{} already exists: move it, or choose another folder", place);
}

}  // namespace

void fetch(const CorpusDescription& corpus, const FetchOptions& options) {
  const fs::path& out = options.out;
  if (is_fetched_already(corpus, out)) return log::info("{} already holds {}", out, corpus.name);
  const fs::path work = out / kWorkFolder;
  const fs::path unpacked = work / "unpacked";
  const auto check_places = [&] {
    for (const std::string& name : files_of(corpus)) {
      check_nothing_is_lost(unpacked / name, out / name);
    }
  };
  if (!fs::exists(work)) check_places();  // before hours of downloading
  std::error_code error;
  fs::create_directories(unpacked, error);
  if (error) throw InputError("cannot create {}: {}", out, error.message());
  const WriteLock lock(work / "lock", out);

  FetchedCorpus fetched{corpus.name, corpus.credit, corpus.layout};
  for (const Download& download : corpus.downloads) {
    const fs::path file = obtain(download, options, work);
    try {
      fetched.downloads.push_back(verify(download, file, options));
      unpack(file, download.members, unpacked);
    } catch (const MissingMember&) {
      throw;  // the download is whole
    } catch (const InputError&) {
      fs::remove(work_file(download, work));  // so that the next call gets it anew
      throw;
    }
  }
  check_places();
  for (const std::string& name : files_of(corpus)) {
    fs::rename(unpacked / name, out / name);
    fetched.files.push_back(FileRecord::of(out, name));
  }
  fetched.write(out);
  fs::remove_all(work, error);
  if (!corpus.credit.empty()) log::info("{}", corpus.credit);
  log::info("Wrote {} files. Next: attend prepare {} --out DATA", fetched.files.size(), out);
}

}  // namespace attend
