#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/text/byte_stream.h"

// WMT's test sets: SGML until 2020, XML since.
namespace attend {

enum class Role { kSource, kReference, kHypothesis };

// One text of a test set, over all its documents: the source, or one translation of it.
struct Version {
  Role role;
  std::string author;  // the translator or the system, where the file names one
  std::vector<std::string> segments;
};

bool is_markup(std::string_view start_of_file);

// Returns the versions in the order of the file. Documents of test suites, which have no
// references, are left out.
std::vector<Version> parse_markup(std::string_view text, const std::string& file);
std::vector<Version> read_test_set(ByteStream& stream);

// Returns the versions that have `role` and all segments, and throws an InputError if there is
// none. A file's only version serves in any role, since WMT made one direction's test set from the
// other's. If `author` is not empty, only that author's version is returned.
std::vector<Version> choose_versions(std::vector<Version> versions, Role role,
                                     const std::string& author, const std::string& file);

}  // namespace attend
