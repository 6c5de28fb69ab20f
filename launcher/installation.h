#pragma once

#include <filesystem>

// Where this program is, and what it came with.
namespace attend {

std::filesystem::path own_program();
// See engine_commands.h.
std::filesystem::path engine_program();

// An installed attend may have its libraries with it. They were built for another place, so this
// tells them where their files are now. Call it before any thread starts.
void use_bundled_libraries();
// The same for the drivers of InfiniBand adapters, which only the engine needs.
void load_verbs_drivers();

// That of the MPI that attend is linked to.
std::filesystem::path find_mpirun();

}  // namespace attend
