#include "interop/foreign_tensors.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/errors.h"

namespace attend {

at::Tensor ForeignTensors::take_if_there(const std::string& name, const Shape& shape) {
  const auto node = tensors_.extract(name);
  if (node.empty()) return {};
  const auto fits = [](int64_t size, int64_t wanted) { return size == wanted || wanted < 0; };
  if (!std::ranges::equal(node.mapped().sizes(), shape, fits)) {
    throw InputError("{}: {} has the shape {}, which {} does not call for", file_, name,
                     node.mapped().sizes().vec(), settings_);
  }
  return node.mapped().to(at::kFloat);
}

at::Tensor ForeignTensors::take(const std::string& name, const Shape& shape) {
  at::Tensor tensor = take_if_there(name, shape);
  if (!tensor.defined()) throw InputError("{} lacks the tensor {}", file_, name);
  return tensor;
}

void ForeignTensors::check_all_taken() const {
  if (tensors_.empty()) return;
  throw InputError("{} has {}, which {} does not call for", file_, tensors_.begin()->first,
                   settings_);
}

void refuse_model(const std::filesystem::path& file, const std::vector<std::string>& reasons) {
  if (reasons.empty()) return;
  throw InputError("attend cannot express the model of {}: {}", file, fmt::join(reasons, "; "));
}

}  // namespace attend
