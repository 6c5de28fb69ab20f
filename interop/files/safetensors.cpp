#include "interop/files/safetensors.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <cstring>

#include "core/base/arithmetic.h"
#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/flat_layout.h"

namespace attend {
namespace {

constexpr const char* kMetadataKey = "__metadata__";
constexpr size_t kLengthBytes = sizeof(uint64_t);

at::Tensor tensor_in(std::string_view data, const Json& entry, const std::string& name,
                     const fs::path& file) {
  static const std::map<std::string, at::ScalarType> types{
      {"F64", at::kDouble}, {"F32", at::kFloat}, {"F16", at::kHalf}, {"BF16", at::kBFloat16}};
  const auto type_name = entry.at("dtype").get<std::string>();
  const auto type = types.find(type_name);
  if (type == types.end()) {
    throw InputError("{}: {} has the type {}, but must be F32, F16, BF16 or F64", file, name,
                     type_name);
  }
  const auto shape = entry.at("shape").get<Shape>();
  const auto [begin, end] = entry.at("data_offsets").get<std::pair<size_t, size_t>>();
  double bytes = at::elementSize(type->second);  // which cannot overflow
  for (const int64_t size : shape) bytes *= size;
  if (begin >= end || end > data.size() || bytes != static_cast<double>(end - begin) ||
      std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) {
    throw InputError("{} is damaged or cut short: it lacks the bytes of {}", file, name);
  }
  at::Tensor tensor = at::empty(shape, type->second);
  std::memcpy(tensor.data_ptr(), &data[begin], end - begin);
  return tensor;
}

}  // namespace

NamedTensors read_safetensors(const fs::path& file) {
  const std::string content = read_file(file);
  uint64_t length = 0;
  std::memcpy(&length, content.data(), std::min(content.size(), kLengthBytes));
  if (content.size() < kLengthBytes || length > content.size() - kLengthBytes) {
    throw InputError("{} is cut short, or is not a safetensors file", file);
  }
  const std::string_view rest = std::string_view(content).substr(kLengthBytes);
  const Json header = parse_json(rest.substr(0, length), file);
  try {
    NamedTensors tensors;
    for (const auto& [name, entry] : header.items()) {
      if (name == kMetadataKey) continue;
      tensors[name] = tensor_in(rest.substr(length), entry, name, file);
    }
    return tensors;
  } catch (const Json::exception& error) {
    throw InputError("{} is damaged: {}", file, error.what());
  }
}

void write_safetensors(const fs::path& file, const NamedTensors& tensors) {
  Json header;
  header[kMetadataKey]["format"] = "pt";  // PyTorch's layout; transformers insists on being told
  size_t bytes = 0;
  for (const auto& [name, tensor] : tensors) {
    const size_t begin = std::exchange(bytes, bytes + tensor.numel() * sizeof(float));
    header[name] = {
        {"dtype", "F32"}, {"shape", tensor.sizes().vec()}, {"data_offsets", {begin, bytes}}};
  }
  std::string content = header.dump();
  const uint64_t length = round_up(std::ssize(content), kLengthBytes);  // aligns the tensors
  content.resize(length, ' ');
  content.insert(0, reinterpret_cast<const char*>(&length), kLengthBytes);
  content.reserve(content.size() + bytes);
  for (const auto& [name, tensor] : tensors) {
    const at::Tensor dense = tensor.to(at::kFloat).contiguous();
    content.append(static_cast<const char*>(dense.const_data_ptr()), dense.nbytes());
  }
  write_file(file, content);
}

}  // namespace attend
