#include "interop/files/torch_file.h"

#include <ATen/ops/empty.h>
#include <caffe2/serialize/inline_container.h>

#include <cstring>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/flat_layout.h"
#include "data/text/archive.h"
#include "data/text/byte_stream.h"

namespace attend {
namespace {

// A tensor in the pickle. Its values lie elsewhere in the file, in a storage that others may share.
struct StorageView {
  std::string name;
  std::string storage;
  at::ScalarType type;
  int64_t offset;
  Shape sizes;
  Shape strides;
};

Shape numbers_in(const Pickled& tuple) {
  Shape numbers(tuple.items.size());
  std::ranges::transform(tuple.items, numbers.begin(), &Pickled::number);
  return numbers;
}

// A parameter, and a tensor with attributes, is a call around that of the plain tensor.
Pickled unwrapped(const Pickled& value, const Unpickler& reader) {
  if (value.arguments == nullptr) return value;
  if (value.text.starts_with("_rebuild_parameter")) return reader.item(*value.arguments, 0);
  if (value.text != "_rebuild_from_type_v2") return value;
  return {.text = reader.item(*value.arguments, 0).text,
          .arguments = &reader.item(*value.arguments, 2)};
}

StorageView view_of(std::string_view name, const Pickled& value, const Unpickler& reader) {
  static const std::map<std::string_view, at::ScalarType> types{{"DoubleStorage", at::kDouble},
                                                                {"FloatStorage", at::kFloat},
                                                                {"HalfStorage", at::kHalf},
                                                                {"BFloat16Storage", at::kBFloat16}};
  const Pickled call = unwrapped(value, reader);
  if (call.text != "_rebuild_tensor_v2" || call.arguments == nullptr) {
    reader.refuse(fmt::format("'{}' is not a tensor", name));
  }
  const auto argument = [&](size_t i) -> const Pickled& { return reader.item(*call.arguments, i); };
  const Pickled& storage = argument(0);  // "storage", its class, its key, ...
  const auto type = types.find(reader.item(storage, 1).text);
  if (type == types.end()) reader.refuse(fmt::format("'{}' is not floating-point", name));
  return {std::string(name),
          std::string(reader.item(storage, 2).text),
          type->second,
          argument(1).number,
          numbers_in(argument(2)),
          numbers_in(argument(3))};
}

at::Tensor copy_of(std::string_view bytes, at::ScalarType type) {
  at::Tensor values = at::empty({static_cast<int64_t>(bytes.size() / at::elementSize(type))}, type);
  if (values.numel() > 0) std::memcpy(values.data_ptr(), bytes.data(), values.nbytes());
  return values;
}

// Of a storage's class. A checkpoint has whole numbers too, in its optimizer's state.
uint64_t element_bytes(std::string_view storage, const Unpickler& reader) {
  static const std::map<std::string_view, uint64_t> sizes{
      {"DoubleStorage", 8}, {"LongStorage", 8},     {"FloatStorage", 4}, {"IntStorage", 4},
      {"HalfStorage", 2},   {"BFloat16Storage", 2}, {"ShortStorage", 2}, {"ByteStorage", 1},
      {"CharStorage", 1},   {"BoolStorage", 1}};
  if (!sizes.contains(storage)) reader.refuse("it has values of an unknown type");
  return sizes.at(storage);
}

[[noreturn]] void refuse_damaged(const fs::path& file, const c10::Error& error) {
  throw InputError("{} is damaged or cut short: {}", file, message_of(error));
}

}  // namespace

TorchFile::TorchFile(const fs::path& file) : file_(file) {
  try {
    open_file(file)->peek(2).starts_with("PK") ? open_zipped() : open_unzipped();
  } catch (const c10::Error& error) {
    refuse_damaged(file_, error);
  }
}

void TorchFile::open_zipped() {
  verify_zip(file_);  // which LibTorch does not
  const auto zip = std::make_shared<caffe2::serialize::PyTorchStreamReader>(file_.string());
  const auto member = [zip](const std::string& name) {
    const auto [data, bytes] = zip->getRecord(name);
    return std::string(static_cast<const char*>(data.get()), bytes);
  };
  pickles_ = member("data.pkl");
  root_ = &reader_.emplace(pickles_, file_).next();
  bytes_of_storage_ = [member](const std::string& key) { return member("data/" + key); };
}

// Five pickles, the last of them a list of storages. Then each one's length and values.
void TorchFile::open_unzipped() {
  constexpr int kVersion = 1001;
  if (!open_file(file_)->starts_with("\x80")) {  // before gigabytes of something else are read
    throw InputError("{} is not a file that PyTorch saved, or is damaged", file_);
  }
  pickles_ = read_file(file_);
  Unpickler& reader = reader_.emplace(pickles_, file_);
  reader.next();  // a magic number
  if (reader.next().number != kVersion) reader.refuse("its version is unknown");
  reader.next();  // about the machine that wrote it
  root_ = &reader.next();
  std::map<std::string_view, std::string_view> classes;
  for (const Pickled* id : reader.persistent_ids()) {
    classes[reader.item(*id, 2).text] = reader.item(*id, 1).text;
  }
  std::map<std::string_view, std::string_view> storages;
  for (const Pickled* key : reader.next().items) {
    if (!classes.contains(key->text)) reader.refuse("it has values of no tensor");
    const uint64_t count = std::min<uint64_t>(reader.take_number(8), pickles_.size());
    storages[key->text] = reader.take(count * element_bytes(classes[key->text], reader));
  }
  bytes_of_storage_ = [storages, &reader](const std::string& key) {
    if (!storages.contains(key)) reader.refuse("a tensor has no values");
    return std::string(storages.at(key));
  };
}

NamedTensors TorchFile::tensors_of(const Pickled& dict) const try {
  const Unpickler& reader = *reader_;  // NOLINT(bugprone-unchecked-optional-access): it is open
  NamedTensors storages;
  NamedTensors tensors;
  for (size_t i = 0; i < dict.items.size(); i += 2) {
    const auto [name, key, type, offset, sizes, strides] =
        view_of(dict.items[i]->text, reader.item(dict, i + 1), reader);
    if (!storages.contains(key)) storages[key] = copy_of(bytes_of_storage_(key), type);
    tensors[name] = storages[key].as_strided(sizes, strides, offset);  // checks the bounds
  }
  return tensors;
} catch (const c10::Error& error) {
  refuse_damaged(file_, error);
}

}  // namespace attend
