#include "interop/ctranslate2/model_file.h"

#include <ATen/ops/full.h>

#include <algorithm>
#include <array>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/little_endian.h"

namespace attend::ctranslate2 {
namespace {

constexpr uint32_t kBinaryVersion = 6;
constexpr std::string_view kSpecName = "TransformerSpec";
constexpr uint32_t kSpecRevision = 7;
constexpr std::array kTypesById{at::kFloat, at::kChar, at::kShort, at::kInt};

template <class Number>
void append_number(std::string& bytes, size_t value) {
  const auto number = static_cast<Number>(value);
  if (number != value) throw InputError("this model is too large for CTranslate2's file");
  append_numbers<Number>({&number, 1}, bytes);
}

// Its length, which counts the zero after it, and then the text.
void append_name(std::string& bytes, std::string_view name) {
  append_number<uint16_t>(bytes, name.size() + 1);
  bytes.append(name).push_back('\0');
}

}  // namespace

void ModelFile::add(const std::string& name, const at::Tensor& tensor) {
  tensors_[name] = tensor.contiguous();
}

void ModelFile::add_setting(const std::string& name, int32_t value, at::ScalarType type) {
  add(name, at::full({}, value, type));
}

void ModelFile::add_matrix(const std::string& name, const at::Tensor& matrix) {
  if (!is_int8_) return add(name, matrix);
  // An x86 CPU without VNNI adds two products of a weight and an activation of up to 255 in 16
  // bits, and clips the sum. With weights up to 64 it always fits.
  constexpr int kLargestWeight = 64;
  const at::Tensor largest = matrix.abs().amax(1);
  const at::Tensor scales =
      largest.masked_fill(largest.lt(1e-30), 1).reciprocal().mul(kLargestWeight);
  add(name, matrix.mul(scales.unsqueeze(1)).round().to(at::kChar));
  add(name + "_scale", scales);
}

void ModelFile::add_alias(const std::string& name, const std::string& of_matrix) {
  aliases_[name] = of_matrix;
  if (is_int8_) aliases_[name + "_scale"] = of_matrix + "_scale";
}

void ModelFile::write(const fs::path& file) const {
  std::string bytes;
  append_number<uint32_t>(bytes, kBinaryVersion);
  append_name(bytes, kSpecName);
  append_number<uint32_t>(bytes, kSpecRevision);
  append_number<uint32_t>(bytes, tensors_.size());
  for (const auto& [name, tensor] : tensors_) {
    append_name(bytes, name);
    append_number<uint8_t>(bytes, tensor.dim());
    for (const int64_t size : tensor.sizes()) append_number<uint32_t>(bytes, size);
    append_number<uint8_t>(
        bytes, std::ranges::find(kTypesById, tensor.scalar_type()) - kTypesById.begin());
    append_number<uint32_t>(bytes, tensor.nbytes());
    bytes.append(static_cast<const char*>(tensor.const_data_ptr()), tensor.nbytes());
  }
  append_number<uint32_t>(bytes, aliases_.size());
  for (const auto& [name, of_tensor] : aliases_) {
    append_name(bytes, name);
    append_name(bytes, of_tensor);
  }
  write_file(file, bytes);
}

}  // namespace attend::ctranslate2
