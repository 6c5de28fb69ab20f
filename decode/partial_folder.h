#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

#include "core/base/lease.h"

namespace attend {

// The folder FILE.partial, in which the work on an output grows, with the lease that keeps a second
// job out of it.
class PartialFolder {
 public:
  static std::filesystem::path path_for(const std::filesystem::path& file);

  // `own_names` are all that the work puts into the folder. Throws an InputError if the folder
  // exists and holds anything else.
  PartialFolder(const std::filesystem::path& file, std::span<const std::string_view> own_names);
  ~PartialFolder();
  PartialFolder(const PartialFolder&) = delete;
  PartialFolder& operator=(const PartialFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  // Whether the destructor leaves the folder for a resume. At first it does if it holds any work.
  void keep(bool is_needed) { is_needed_ = is_needed; }

 private:
  std::filesystem::path path_;
  std::optional<Lease> lease_;
  bool is_needed_ = false;
};

}  // namespace attend
