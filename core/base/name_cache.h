#pragma once

#include <filesystem>

namespace attend {

// Like std::filesystem::exists, for a name that another host may have just created. A client of a
// network file system remembers "not found", NFS for up to a minute. This makes it ask the server
// again, for each missing part of the path, so that later calls find the name too.
bool exists_uncached(const std::filesystem::path& path);

}  // namespace attend
