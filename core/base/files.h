#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace attend {

namespace fs = std::filesystem;

// Throws an InputError with the system's reason if the file cannot be read, or is too large.
std::string read_file(const fs::path& file, size_t most_bytes = SIZE_MAX);

// Such as /dev/stdout and /dev/fd/63, which mean something else to each process.
bool names_a_descriptor(std::string_view path);

// Write through to the disk. All throw an Error with the path and the system's reason.
void write_file(const fs::path& file, std::string_view content);
void append_to_file(const fs::path& file, std::string_view content);
void overwrite_in_place(const fs::path& file, std::string_view content);  // never shortens it
void sync_to_disk(const fs::path& file_or_folder);

// Readers, and whoever comes after a crash, find the old content or the new, never a mix.
void replace_file(const fs::path& file, std::string_view content);

// Keeps a second process from writing `guarded`, on file systems that have locks. Throws an
// InputError if one is at it. `file` is made for the purpose, and removed.
class WriteLock {
 public:
  WriteLock(const fs::path& file, const fs::path& guarded);
  ~WriteLock();
  WriteLock(const WriteLock&) = delete;
  WriteLock& operator=(const WriteLock&) = delete;

 private:
  fs::path file_;
  int descriptor_;
};

// A hidden folder beside `destination` that becomes it, whole, on publish(), and is removed
// otherwise. One left by a crash is removed by the next attempt.
class StagingFolder {
 public:
  // What to do if `destination` exists, and is not an empty folder. Refusing is an InputError.
  enum class Existing { kRefuse, kReplace };

  explicit StagingFolder(const fs::path& destination, Existing existing = Existing::kRefuse);
  ~StagingFolder();
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;

  static fs::path path_for(const fs::path& destination);
  const fs::path& path() const { return path_; }

  // Renames the folder. Its files must have been synced by whoever wrote them.
  void publish();

 private:
  fs::path destination_;
  fs::path path_;
  Existing existing_;
};

}  // namespace attend
