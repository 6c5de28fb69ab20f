#pragma once

#include <filesystem>

#include "core/base/guard.h"
#include "core/base/json_file.h"
#include "interop/whole_model.h"

// A model as Marian names and describes it, for its .npz and for Bergamot's .bin alike.
namespace attend::marian {

// Throws an InputError with every reason why Marian cannot express the model. `guard` refuses one
// that Marian would translate otherwise with.
void check_can_run(const WholeModel& whole, Guard guard);

NamedTensors tensors_of(const WholeModel& whole);
Json options_of(const WholeModel& whole);
std::string as_yaml(const Json& options);  // JSON's values are YAML too

// Whether Marian can split text by itself. It needs SentencePiece models whose own ids are the
// tables'.
bool splits_text(const Vocabularies& vocabularies);
// Returns the names of the source's file and the target's.
std::vector<std::string> write_vocabularies(const WholeModel& whole,
                                            const std::filesystem::path& folder);

}  // namespace attend::marian
