#pragma once

#include <filesystem>
#include <string>

// Where this program is, and what it came with.
namespace attend {

std::filesystem::path own_program();

// An installed attend may have its libraries with it. They were built for another place, so this
// tells them where their files are now. Call it before any thread starts.
void use_bundled_libraries();

// That of the MPI that attend is linked to.
std::filesystem::path find_mpirun();

// attend's version, and a line for each of the main libraries.
std::string describe_build();

}  // namespace attend
