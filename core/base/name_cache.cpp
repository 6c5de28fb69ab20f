#include "core/base/name_cache.h"

#include <fcntl.h>
#include <unistd.h>

namespace attend {
namespace {

bool is_found(const std::filesystem::path& path) {
  return ::access(path.c_str(), F_OK) == 0;
}

}  // namespace

bool exists_uncached(const std::filesystem::path& path) {
  if (is_found(path)) return true;
  const std::filesystem::path parent = path.has_parent_path() ? path.parent_path() : ".";
  if (parent == path || !exists_uncached(parent)) return false;
  // NFS checks a folder with the server when it is opened, and drops its names if it has changed.
  const int folder = ::open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return false;
  // FUSE looks a name up anew only when it is about to be created. This call gets that far and
  // always fails, since a folder cannot be linked.
  [[maybe_unused]] const int fails = ::linkat(folder, ".", folder, path.filename().c_str(), 0);
  ::close(folder);
  return is_found(path);
}

}  // namespace attend
