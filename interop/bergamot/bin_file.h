#pragma once

#include <filesystem>
#include <map>

#include "interop/files/npz.h"

// Marian's .bin holds the tensors of its .npz. In Bergamot's, the matrices have 8 bits.
namespace attend::bergamot {

// Returns the tensors in floating point, without the activations' scales.
Npz read_bin(const std::filesystem::path& file);

// `input_ranges` has for each matrix the largest magnitude that its input keeps in 8 bits. That of
// a tied output projection goes by its table's name.
void write_bin(const Npz& model, const std::map<std::string, float>& input_ranges,
               const std::filesystem::path& file);

}  // namespace attend::bergamot
