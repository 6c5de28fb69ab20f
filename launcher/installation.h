#pragma once

#include <filesystem>

// Where this program is, and what it came with.
namespace attend {

std::filesystem::path own_program();
// The program that links LibTorch and MPI: see engine_commands.h.
std::filesystem::path engine_program();

// An installed attend may have its libraries with it. They were built for another place, so this
// tells them where their files are now. Call it before any thread starts.
void use_bundled_libraries();
// Loads the bundled drivers of InfiniBand adapters, which libibverbs would not find. Only the
// engine needs them.
void load_verbs_drivers();

// Returns the mpirun of the MPI that attend is linked to.
std::filesystem::path find_mpirun();

}  // namespace attend
