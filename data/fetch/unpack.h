#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/errors.h"
#include "data/fetch/fetched_corpus.h"

namespace attend {

class MissingMember : public InputError {
 public:
  using InputError::InputError;
};

// The size and checksums of a download.
Receipt receipt_for(const std::filesystem::path& file);

// Extracts the `members` of a tar or zip archive into `folder`; with no members, copies the file.
// Each gets the base name that was asked for, so nothing in an archive decides a path.
// Throws a MissingMember, or another InputError if the file is damaged.
void unpack(const std::filesystem::path& file, const std::vector<std::string>& members,
            const std::filesystem::path& folder);

// Whether `file` is a tar archive, compressed or not, or a zip archive that is named *.zip.
bool is_archive(const std::filesystem::path& file);

// Extracts all files of an archive into `folder`, but for hidden ones and those whose paths would
// lead out of it. Returns their paths.
std::vector<std::filesystem::path> unpack_all(const std::filesystem::path& file,
                                              const std::filesystem::path& folder);

}  // namespace attend
