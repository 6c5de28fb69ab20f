#pragma once

#include <cstdlib>
#include <string>

#include "core/base/errors.h"
#include "core/base/files.h"

namespace attend {

// An empty folder that is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name = (fs::temp_directory_path() / "attend-test-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr) throw Error("cannot create {}", name);
    path_ = name;
  }
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const fs::path& path() const { return path_; }
  fs::path operator/(const std::string& name) const { return path_ / name; }

  fs::path write(const std::string& name, std::string_view content) const {
    write_file(path_ / name, content);
    return path_ / name;
  }

 private:
  fs::path path_;
};

}  // namespace attend
