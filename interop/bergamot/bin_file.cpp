#include "interop/bergamot/bin_file.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>

#include <deque>

#include "core/base/files.h"
#include "core/base/little_endian.h"
#include "interop/files/marian_items.h"

namespace attend::bergamot {
namespace {

constexpr float kLargestInt8 = 127;
constexpr std::string_view kInputScale = "_QuantMultA";

// The engine takes any name with this for an embedding table. It stores such a tensor in 8 bits
// like a matrix, even a scale, and turns it back into floats as it loads.
bool is_table(std::string_view name) {
  return name.find("Wemb") != name.npos;
}

// A matrix in 8 bits has the shape [in, out], but its values lie as [out, in].
at::Tensor tensor_of(const MarianItem& item) {
  const bool is_8_bit = item.type == MarianItem::kIntgemm8;
  const bool is_transposed = is_8_bit && item.shape.size() == 2 && !is_table(item.name);
  const at::ScalarType type = is_8_bit                            ? at::kChar
                              : item.type == MarianItem::kFloat16 ? at::kHalf
                                                                  : at::kFloat;
  at::Tensor tensor =
      at::empty(is_transposed ? Shape{item.shape[1], item.shape[0]} : item.shape, type);
  ByteCursor values(item.values, item.name);
  std::ranges::copy(values.bytes(tensor.nbytes()), static_cast<char*>(tensor.data_ptr()));
  if (is_8_bit) tensor = tensor.to(at::kFloat).div(values.number<float>());
  return is_transposed ? tensor.t() : tensor;
}

std::string bytes_of(const at::Tensor& tensor) {
  const at::Tensor dense = tensor.contiguous();
  return {static_cast<const char*>(dense.const_data_ptr()), dense.nbytes()};
}

std::string in_8_bits(const at::Tensor& tensor) {
  const float factor = kLargestInt8 / std::max(tensor.abs().max().item<float>(), 1e-12F);
  std::string bytes = bytes_of(tensor.mul(factor).round().to(at::kChar));
  append_numbers<float>({&factor, 1}, bytes);
  return bytes;
}

}  // namespace

Npz read_bin(const fs::path& file) {
  const std::string content = read_file(file);
  Npz model;
  for (const MarianItem& item : parse_marian_bin(content, file.string())) {
    if (item.type == MarianItem::kText) {
      model.texts[item.name] = item.values.substr(0, item.values.find('\0'));
    } else if (!item.name.ends_with(kInputScale)) {
      model.tensors[item.name] = tensor_of(item);
    }
  }
  return model;
}

void write_bin(const Npz& model, const std::map<std::string, float>& input_ranges,
               const fs::path& file) {
  NamedTensors tensors = model.tensors;
  for (const auto& [name, range] : input_ranges) {
    const at::Tensor scale = at::full({1, 1}, kLargestInt8 / range, at::kFloat);
    tensors[name + std::string(kInputScale)] = scale;
    // With a shortlist the engine multiplies by some rows of the table, and calls those "none".
    if (is_table(name)) tensors["none" + std::string(kInputScale)] = scale;
  }
  std::deque<std::string> values;
  std::vector<MarianItem> items;
  for (const auto& [name, tensor] : tensors) {
    const bool is_8_bit = is_table(name) || input_ranges.contains(name);
    values.push_back(is_8_bit ? in_8_bits(is_table(name) ? tensor : tensor.t()) : bytes_of(tensor));
    items.push_back({name, is_8_bit ? MarianItem::kIntgemm8 : MarianItem::kFloat32,
                     tensor.sizes().vec(), values.back()});
  }
  for (const auto& [name, text] : model.texts)
    items.push_back(
        {name, MarianItem::kText, {std::ssize(text) + 1}, values.emplace_back(text + '\0')});
  write_file(file, to_marian_bin(items));
}

}  // namespace attend::bergamot
