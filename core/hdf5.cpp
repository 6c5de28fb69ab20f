#include "core/hdf5.h"

#include <cerrno>
#include <cstring>
#include <mutex>

#include "core/files.h"

namespace attend {
namespace {

std::unique_lock<std::mutex> enter_hdf5() {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  // After a failed write, HDF5's handler for exit would try to close the file again, and crash.
  [[maybe_unused]] static const herr_t no_exit_handler = H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // no stack traces on standard error
  return lock;
}

struct WithoutLocking {
  static void apply(hid_t list) { H5Pset_file_locking(list, false, true); }
};

// Datasets start on a cache line, so they can be mapped into memory and used in place.
struct AlignedDatasets {
  static void apply(hid_t list) { H5Pset_alignment(list, /*threshold=*/1, /*alignment=*/64); }
};

struct WithoutTimes {
  static void apply(hid_t list) { H5Pset_obj_track_times(list, false); }
};

HighFive::FileAccessProps access_properties() {
  HighFive::FileAccessProps properties;
  properties.add(WithoutLocking{});
  properties.add(AlignedDatasets{});
  return properties;
}

}  // namespace

void write_hdf5(const fs::path& file, const FileFormat& format,
                const std::function<void(HighFive::File&)>& write) {
  {
    const auto lock = enter_hdf5();
    errno = 0;
    try {
      HighFive::File output(file.string(), HighFive::File::Truncate, access_properties());
      output.createAttribute("format", std::string(format.name));
      output.createAttribute("format_version", format.version);
      write(output);
      output.flush();
    } catch (const HighFive::Exception& error) {
      throw Error("cannot write {}: {}", file, errno != 0 ? std::strerror(errno) : error.what());
    }
  }
  sync_to_disk(file);
}

void read_hdf5(const fs::path& file, const FileFormat& format,
               const std::function<void(const HighFive::File&)>& read) {
  if (!fs::exists(file)) throw InputError("{} is missing", file);
  const auto lock = enter_hdf5();
  try {
    const HighFive::File input(file.string(), HighFive::File::ReadOnly, access_properties());
    const auto name = input.getAttribute("format").read<std::string>();
    if (name != format.name) {
      throw InputError("{} has the format '{}', where '{}' was expected", file, name, format.name);
    }
    format.check_version(file, input.getAttribute("format_version").read<int>());
    read(input);
  } catch (const HighFive::Exception& error) {
    throw InputError("{} is damaged: {}", file, error.what());
  }
}

HighFive::DataSetCreateProps reproducible_dataset() {
  HighFive::DataSetCreateProps properties;
  properties.add(WithoutTimes{});
  return properties;
}

}  // namespace attend
