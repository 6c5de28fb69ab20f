#include "interop/files/npz.h"

#include <ATen/ops/empty.h>
#include <zlib.h>

#include <cstring>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "data/text/archive.h"
#include "interop/files/npy.h"

namespace attend {
namespace {

constexpr std::string_view kNpySuffix = ".npy";

// Uncompressed. libarchive and LibTorch put each member's size after it, and Marian reads no
// further than the first of those.
class ZipWriter {
 public:
  void add(const std::string& name, std::string_view content) {
    constexpr uint32_t kFirstOfJanuary1980 = 0x21 << 16;
    constexpr uint16_t kVersion = 20;
    const auto size = static_cast<uint32_t>(content.size());
    const auto checksum =
        static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), size));
    const std::string common =
        bytes_of(kVersion, /*flags and method*/ uint32_t{0}, kFirstOfJanuary1980, checksum, size,
                 size, static_cast<uint16_t>(name.size()), /*extra*/ uint16_t{0});
    directory_ += "PK\1\2" + bytes_of(kVersion) + common +
                  bytes_of(/*comment and disk*/ uint32_t{0}, /*attributes*/ uint16_t{0},
                           uint32_t{0}, offset()) +
                  name;
    members_.append("PK\3\4" + common + name).append(content);
    ++count_;
  }

  std::string finish() && {
    const std::string end = "PK\5\6" + bytes_of(/*disks*/ uint32_t{0}, count_, count_,
                                                static_cast<uint32_t>(directory_.size()), offset(),
                                                /*comment*/ uint16_t{0});
    return std::move(members_.append(directory_).append(end));
  }

 private:
  template <class... Numbers>
  static std::string bytes_of(Numbers... numbers) {
    return (std::string(reinterpret_cast<const char*>(&numbers), sizeof numbers) + ...);
  }

  uint32_t offset() const {
    if (members_.size() > UINT32_MAX)
      throw InputError("the model is over the 4 GiB that attend writes as .npz");
    return static_cast<uint32_t>(members_.size());
  }

  std::string members_;
  std::string directory_;
  uint16_t count_ = 0;
};

}  // namespace

Npz Npz::read(const fs::path& file) {
  const ByteStreamPtr stream = open_file(file);
  if (!stream->peek(2).starts_with("PK"))
    throw InputError("{} is not an .npz file, which is a zip archive", file);
  Archive zip(*stream, Archive::Kind::kTarOrZip);
  Npz npz;
  while (const std::optional<std::string> member = zip.next_member()) {
    std::string content;
    for (std::string_view block = zip.read(); !block.empty(); block = zip.read()) content += block;
    const std::string origin = fmt::format("{} in {}", *member, file);
    const auto [type, shape, values] = NpyArray::parse(content, origin);
    const std::string name = member->substr(0, member->rfind(kNpySuffix));
    if (type.ends_with('1')) {
      npz.texts[name] = values.substr(0, values.find('\0'));
    } else if (type == "<f4" || type == "<f2") {
      const at::Tensor& tensor = npz.tensors[name] =
          at::empty(shape, type == "<f4" ? at::kFloat : at::kHalf);
      std::memcpy(tensor.data_ptr(), values.data(), values.size());
    } else {
      throw InputError("{} has the type {}, but must be float32 or float16", origin, type);
    }
  }
  return npz;
}

void Npz::write(const fs::path& file) const {
  ZipWriter zip;
  const auto add = [&](const std::string& name, const NpyArray& array) {
    zip.add(name + std::string(kNpySuffix), array.to_file());
  };
  for (const auto& [name, tensor] : tensors) {
    const at::Tensor dense = tensor.to(at::kFloat).contiguous();
    add(name, {"<f4",
               dense.sizes().vec(),
               {static_cast<const char*>(dense.const_data_ptr()), dense.nbytes()}});
  }
  for (const auto& [name, text] : texts) {
    add(name, {"<i1", {std::ssize(text) + 1}, {text.c_str(), text.size() + 1}});
  }
  write_file(file, std::move(zip).finish());
}

}  // namespace attend
