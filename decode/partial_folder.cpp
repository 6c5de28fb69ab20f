#include "decode/partial_folder.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/name_cache.h"

namespace attend {

fs::path PartialFolder::path_for(const fs::path& file) {
  return fs::weakly_canonical(fs::absolute(file)) += ".partial";
}

PartialFolder::PartialFolder(const fs::path& file, std::span<const std::string_view> own_names)
    : path_(path_for(file)) {
  const auto is_work = [&](const fs::path& entry) {
    return std::ranges::count(own_names, entry.filename().string()) > 0;
  };
  const auto is_ours = [&](const fs::path& entry) {
    const std::string name = entry.filename();
    return name.starts_with('.') || name == Lease::kFile || is_work(entry);
  };
  if (exists_uncached(path_) &&
      !(fs::is_directory(path_) && std::ranges::all_of(fs::directory_iterator(path_), is_ours))) {
    throw InputError("{} is where the output would grow, and is not attend's: move it", path_);
  }
  fs::create_directory(path_);
  lease_.emplace(path_);
  is_needed_ = std::ranges::any_of(fs::directory_iterator(path_), is_work);
}

// The lease goes last, and the folder only if it is empty: another job may have it by then.
PartialFolder::~PartialFolder() {
  if (is_needed_) return;
  std::error_code ignored;
  for (const fs::path& entry : fs::directory_iterator(path_, ignored)) {
    if (entry.filename() != Lease::kFile) fs::remove_all(entry, ignored);
  }
  lease_.reset();
  fs::remove(path_, ignored);
}

}  // namespace attend
