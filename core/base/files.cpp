#include "core/base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "core/base/errors.h"

namespace attend {
namespace {

class Descriptor {
 public:
  Descriptor(const fs::path& path, int flags)
      : fd_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  ~Descriptor() {
    if (fd_ >= 0) ::close(fd_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return fd_; }

 private:
  int fd_;
};

[[noreturn]] void fail_to_write(const fs::path& path) {
  throw Error("cannot write {}: {}", path, std::strerror(errno));
}

void sync(const Descriptor& file, const fs::path& path) {
  // EINVAL: a file system, or a pipe, that has nothing to sync.
  if (::fsync(file.get()) != 0 && errno != EINVAL) fail_to_write(path);
}

void write_all(const Descriptor& file, const fs::path& path, std::string_view content) {
  if (file.get() < 0) fail_to_write(path);
  while (!content.empty()) {
    const ssize_t written = ::write(file.get(), content.data(), content.size());
    if (written < 0 && errno != EINTR) fail_to_write(path);
    if (written > 0) content.remove_prefix(written);
  }
  sync(file, path);
}

bool is_mount_point(const fs::path& folder) {
  struct stat own{}, parent{};
  return ::stat(folder.c_str(), &own) == 0 && ::stat(folder.parent_path().c_str(), &parent) == 0 &&
         own.st_dev != parent.st_dev;
}

// Absolute, with links resolved and no trailing slash, so that it has a parent and a name.
fs::path resolved(const fs::path& path) {
  const fs::path full = fs::weakly_canonical(fs::absolute(path));
  return full.has_filename() ? full : full.parent_path();
}

}  // namespace

std::string read_file(const fs::path& file, size_t most_bytes) {
  const Descriptor input(file, O_RDONLY);
  std::string content;
  std::array<char, 1 << 16> block{};
  while (input.get() >= 0) {
    const ssize_t count = ::read(input.get(), block.data(), block.size());
    if (count == 0) return content;
    if (count < 0 && errno != EINTR) break;
    if (count > 0) content.append(block.data(), count);
    if (content.size() > most_bytes) {
      throw InputError("{} is larger than the {} KiB that such a file may be: is it the right one?",
                       file, most_bytes >> 10);
    }
  }
  fail_to_read(file, errno);
}

bool names_a_descriptor(std::string_view path) {
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
}

void write_file(const fs::path& file, std::string_view content) {
  write_all(Descriptor(file, O_WRONLY | O_CREAT | O_TRUNC), file, content);
}

void append_to_file(const fs::path& file, std::string_view content) {
  write_all(Descriptor(file, O_WRONLY | O_CREAT | O_APPEND), file, content);
}

void overwrite_in_place(const fs::path& file, std::string_view content) {
  write_all(Descriptor(file, O_WRONLY | O_CREAT), file, content);
}

void sync_to_disk(const fs::path& file_or_folder) {
  const Descriptor file(file_or_folder, O_RDONLY);
  if (file.get() < 0) fail_to_write(file_or_folder);
  sync(file, file_or_folder);
}

void replace_file(const fs::path& file, std::string_view content) {
  const fs::path staged = StagingFolder::path_for(file);
  write_file(staged, content);
  if (::rename(staged.c_str(), resolved(file).c_str()) != 0) fail_to_write(file);
  sync_to_disk(staged.parent_path());
}

WriteLock::WriteLock(const fs::path& file, const fs::path& guarded) : file_(file) {
  std::error_code shows_later;
  fs::create_directories(file.parent_path(), shows_later);
  descriptor_ = ::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  ::close(descriptor_);
  throw InputError("another attend is writing {}: wait for it, or choose another name", guarded);
}

WriteLock::~WriteLock() {
  ::unlink(file_.c_str());
  ::close(descriptor_);
}

fs::path StagingFolder::path_for(const fs::path& destination) {
  const fs::path full = resolved(destination);
  return full.parent_path() / ("." + full.filename().string() + ".partial");
}

StagingFolder::StagingFolder(const fs::path& destination, Existing existing)
    : destination_(resolved(destination)), path_(path_for(destination)), existing_(existing) {
  const bool is_free =
      !fs::exists(destination_) || (fs::is_directory(destination_) && fs::is_empty(destination_));
  if (!is_free && existing == Existing::kRefuse) {
    throw InputError("{} already exists: remove it, or choose another name", destination);
  }
  if (is_mount_point(destination_)) {
    throw InputError("{} is a mount point, which cannot be replaced whole: name a folder inside it",
                     destination);
  }
  std::error_code error;
  fs::remove_all(path_, error);
  if (!error) fs::create_directories(path_, error);
  if (error) throw Error("cannot create {}: {}", destination, error.message());
}

StagingFolder::~StagingFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void StagingFolder::publish() {
  sync_to_disk(path_);
  // In two steps, since cluster file systems cannot exchange two names at once.
  const fs::path old = fs::path(path_).replace_extension("replaced");
  if (existing_ == Existing::kReplace) {
    fs::remove_all(old);
    fs::rename(destination_, old);
  }
  if (::rename(path_.c_str(), destination_.c_str()) != 0) fail_to_write(destination_);
  sync_to_disk(destination_.parent_path());
  if (existing_ == Existing::kReplace) fs::remove_all(old);
}

}  // namespace attend
