#pragma once

#include <filesystem>
#include <functional>
#include <highfive/highfive.hpp>

#include "core/base/json_file.h"

// Every use of HDF5 goes through these two functions. They hold one process-wide mutex, since a
// site's HDF5 may not be thread-safe, and switch off file locking, which cluster file systems
// often lack. HDF5's failures become errors that name the file.
namespace attend {

// Creates `file`, stamps it with its format, lets `write` fill it, and syncs it to disk. It is
// built in memory, in one allocation if `expected_bytes` is about right.
void write_hdf5(const std::filesystem::path& file, const FileFormat& format,
                const std::function<void(HighFive::File&)>& write, size_t expected_bytes = 0);

// Opens `file`, checks its format and version, and hands it to `read`.
void read_hdf5(const std::filesystem::path& file, const FileFormat& format,
               const std::function<void(const HighFive::File&)>& read);

// Creation properties that store no time stamps, so that equal content gives equal bytes.
HighFive::GroupCreateProps reproducible_group();
HighFive::DataSetCreateProps reproducible_dataset();

std::string hdf5_version();  // of the library that is loaded

}  // namespace attend
