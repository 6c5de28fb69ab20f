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

}  // namespace attend
