#include "interop/torch_file.h"

#include <ATen/ops/empty.h>
#include <caffe2/serialize/inline_container.h>

#include <cstring>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/flat_layout.h"
#include "interop/pickle.h"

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

std::vector<StorageView> read_state_dict(Unpickler& reader) {
  const Pickled& dict = reader.next();
  std::vector<StorageView> views;
  for (size_t i = 0; i < dict.items.size(); i += 2) {
    views.push_back(view_of(dict.items[i]->text, reader.item(dict, i + 1), reader));
  }
  return views;
}

at::Tensor copy_of(std::string_view bytes, at::ScalarType type) {
  at::Tensor values = at::empty({static_cast<int64_t>(bytes.size() / at::elementSize(type))}, type);
  if (values.numel() > 0) std::memcpy(values.data_ptr(), bytes.data(), values.nbytes());
  return values;
}

NamedTensors tensors_of(const std::vector<StorageView>& views, const NamedTensors& storages,
                        const Unpickler& reader) {
  NamedTensors tensors;
  for (const auto& [name, storage, type, offset, sizes, strides] : views) {
    if (!storages.contains(storage)) reader.refuse(fmt::format("'{}' has no values", name));
    tensors[name] = storages.at(storage).as_strided(sizes, strides, offset);  // checks the bounds
  }
  return tensors;
}

NamedTensors read_zipped(const fs::path& file) {
  caffe2::serialize::PyTorchStreamReader zip(file.string());
  const auto member = [&](const std::string& name) {
    const auto [data, bytes] = zip.getRecord(name);
    return std::string(static_cast<const char*>(data.get()), bytes);
  };
  const std::string pickle = member("data.pkl");
  Unpickler reader(pickle, file);
  const std::vector<StorageView> views = read_state_dict(reader);
  NamedTensors storages;
  for (const StorageView& view : views) {
    if (storages.contains(view.storage)) continue;
    storages[view.storage] = copy_of(member("data/" + view.storage), view.type);
  }
  return tensors_of(views, storages, reader);
}

// Five pickles, the last of them a list of storages. Then each one's length and values.
NamedTensors read_unzipped(std::string_view content, const fs::path& file) {
  constexpr int kVersion = 1001;
  Unpickler reader(content, file);
  reader.next();  // a magic number
  if (reader.next().number != kVersion) reader.refuse("its version is unknown");
  reader.next();  // about the machine that wrote it
  const std::vector<StorageView> views = read_state_dict(reader);
  NamedTensors storages;
  for (const Pickled* key : reader.next().items) {
    const auto view = std::ranges::find(views, key->text, &StorageView::storage);
    if (view == views.end()) reader.refuse("it has values of no tensor");
    const uint64_t count = std::min<uint64_t>(reader.take_number(8), content.size());
    storages[view->storage] = copy_of(reader.take(count * at::elementSize(view->type)), view->type);
  }
  return tensors_of(views, storages, reader);
}

}  // namespace

NamedTensors read_torch_file(const fs::path& file) {
  const std::string content = read_file(file);
  try {
    return content.starts_with("PK") ? read_zipped(file) : read_unzipped(content, file);
  } catch (const c10::Error& error) {
    throw InputError("{} is damaged or cut short: {}", file, message_of(error));
  }
}

}  // namespace attend
