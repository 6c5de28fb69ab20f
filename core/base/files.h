#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace attend {

namespace fs = std::filesystem;

// Throws an InputError with the system's reason if the file cannot be read, or is too large.
std::string read_file(const fs::path& file, size_t most_bytes = SIZE_MAX);

// Whether the path is one such as /dev/stdout or /dev/fd/63, which is another file in each process.
bool names_a_descriptor(std::string_view path);

// These four return once the data is on the disk. All throw an Error with the path and the system's
// reason.
void write_file(const fs::path& file, std::string_view content);
void append_to_file(const fs::path& file, std::string_view content);
void overwrite_in_place(const fs::path& file, std::string_view content);  // does not truncate
void sync_to_disk(const fs::path& file_or_folder);

// Replaces the file atomically: a reader finds the old content or the new, even after a crash.
void replace_file(const fs::path& file, std::string_view content);

// Keeps a second process from writing `guarded`, on file systems that have locks. Throws an
// InputError if another process holds the lock. `file` is the lock file, which the constructor
// creates and the destructor removes.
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

// A hidden folder beside `destination`, for writing a folder atomically. publish() renames it to
// `destination`; without publish() the destructor removes it. A staging folder that a crash has
// left is removed by the next attempt.
class StagingFolder {
 public:
  // What to do if `destination` exists, and is not an empty folder. Refusing is an InputError.
  enum class Existing { kRefuse, kReplace };

  explicit StagingFolder(const fs::path& destination, Existing existing = Existing::kRefuse);
  ~StagingFolder();
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;

  static fs::path path_for(const fs::path& destination);  // "a/.b.partial" for "a/b"
  const fs::path& path() const { return path_; }

  // Renames the folder. Its files must have been synced by whoever wrote them.
  void publish();

 private:
  fs::path destination_;
  fs::path path_;
  Existing existing_;
};

}  // namespace attend
