#include "core/base/hdf5.h"

#include <H5FDcore.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "core/base/files.h"

namespace attend {
namespace {

std::unique_lock<std::mutex> enter_hdf5() {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // no stack traces on standard error
  return lock;
}

struct WithoutLocking {
  static void apply(hid_t list) { H5Pset_file_locking(list, false, true); }
};

// The variable would overrule WithoutLocking. It goes before main, and so before any thread starts.
[[maybe_unused]] const int kLockingVariableRemoved = unsetenv("HDF5_USE_FILE_LOCKING");

// Datasets start on a cache line, so they can be mapped into memory and used in place.
struct AlignedDatasets {
  static void apply(hid_t list) { H5Pset_alignment(list, /*threshold=*/1, /*alignment=*/64); }
};

struct InMemory {
  size_t growth_bytes;

  void apply(hid_t list) const { H5Pset_fapl_core(list, growth_bytes, /*backing_store=*/false); }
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

// HDF5 crashes in cleaning up after a failed write. So HDF5 builds the file in memory, and
// write_file() writes that image.
void write_hdf5(const fs::path& file, const FileFormat& format,
                const std::function<void(HighFive::File&)>& write, size_t expected_bytes) {
  const auto lock = enter_hdf5();
  try {
    HighFive::FileCreateProps creation;
    creation.add(WithoutTimes{});
    HighFive::FileAccessProps access = access_properties();
    access.add(InMemory{expected_bytes + (1 << 20)});
    HighFive::File output(file.string(), HighFive::File::Truncate, creation, access);
    output.createAttribute("format", std::string(format.name));
    output.createAttribute("format_version", format.version);
    write(output);
    output.flush();
    void* memory = nullptr;  // for this driver, the address of its pointer to the file's bytes
    const ssize_t bytes = H5Fget_file_image(output.getId(), nullptr, 0);
    if (bytes < 0 || H5Fget_vfd_handle(output.getId(), access.getId(), &memory) < 0) {
      throw Error("cannot write {}: HDF5 does not give its image", file);
    }
    write_file(file, {*static_cast<const char**>(memory), static_cast<size_t>(bytes)});
  } catch (const HighFive::Exception& error) {
    throw Error("cannot write {}: {}", file, error.what());
  }
}

void read_hdf5(const fs::path& file, const FileFormat& format,
               const std::function<void(const HighFive::File&)>& read) {
  if (!fs::exists(file)) throw InputError("{} is missing", file);
  if (::access(file.c_str(), R_OK) != 0) fail_to_read(file, errno);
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

HighFive::GroupCreateProps reproducible_group() {
  HighFive::GroupCreateProps properties;
  properties.add(WithoutTimes{});
  return properties;
}

HighFive::DataSetCreateProps reproducible_dataset() {
  HighFive::DataSetCreateProps properties;
  properties.add(WithoutTimes{});
  return properties;
}

std::string hdf5_version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  H5get_libversion(&major, &minor, &release);
  return fmt::format("{}.{}.{}", major, minor, release);
}

}  // namespace attend
