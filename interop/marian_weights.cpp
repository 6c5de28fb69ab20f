#include "interop/marian_weights.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "core/flat_layout.h"
#include "interop/marian_layout.h"
#include "interop/safetensors.h"
#include "interop/torch_file.h"

namespace attend {
namespace {

// What a clone holds in a large file's place where Git LFS is not installed.
bool is_lfs_pointer(const fs::path& file) {
  return fs::is_regular_file(file) && fs::file_size(file) < 1024 &&
         read_file(file).starts_with("version https://git-lfs");
}

// The tensors of a folder, each to be taken once.
class ForeignWeights {
 public:
  explicit ForeignWeights(const fs::path& folder) : file_(folder / kSafetensorsFile) {
    const bool is_pickled = !fs::exists(file_);
    if (is_pickled) file_ = folder / "pytorch_model.bin";
    if (!fs::exists(file_)) {
      throw InputError("{} has neither {} nor pytorch_model.bin", folder, kSafetensorsFile);
    }
    if (is_lfs_pointer(file_)) {
      throw InputError("{} is only a pointer to the weights: run git lfs pull there", file_);
    }
    tensors_ = is_pickled ? read_torch_file(file_) : read_safetensors(file_);
  }

  // As fp32. Undefined if there is none. A size of -1 in `shape` is any.
  at::Tensor take_if_there(const std::string& name, const Shape& shape) {
    const auto node = tensors_.extract(name);
    if (node.empty()) return {};
    const auto fits = [](int64_t size, int64_t wanted) { return size == wanted || wanted < 0; };
    if (!std::ranges::equal(node.mapped().sizes(), shape, fits)) {
      throw InputError("{}: {} has the shape {}, which config.json does not call for", file_, name,
                       node.mapped().sizes().vec());
    }
    return node.mapped().to(at::kFloat);
  }

  at::Tensor take(const std::string& name, const Shape& shape) {
    at::Tensor tensor = take_if_there(name, shape);
    if (!tensor.defined()) throw InputError("{} lacks the tensor {}", file_, name);
    return tensor;
  }

  // Files hold the one table under any or all of its names.
  at::Tensor take_embedding(const Shape& shape) {
    at::Tensor table;
    for (const char* name : {marian::kEmbedding, "model.encoder.embed_tokens.weight",
                             "model.decoder.embed_tokens.weight", "lm_head.weight"}) {
      const at::Tensor copy = take_if_there(name, shape);
      if (!table.defined()) table = copy;
      if (!copy.defined() || copy.allclose(table, 0, 0, /*equal_nan=*/true)) continue;
      if (name != std::string_view("lm_head.weight")) {
        throw InputError("{}: {} differs from the other embeddings, and attend ties them", file_,
                         name);
      }
      // transformers' converter left this one untrained in some published models.
      log::warn("{}: {} differs from the embedding that config.json ties it to, and is ignored",
                file_, name);
    }
    return table.defined() ? table : take(marian::kEmbedding, shape);
  }

  // Some files hold the sinusoids, which are dropped here. Any other table was learned, and stays.
  Positions drop_sinusoids(int64_t d_model) {
    NamedTensors tables;
    bool are_sinusoids = true;
    for (const char* stack : {"encoder", "decoder"}) {
      const std::string name = marian::positions_of(stack);
      const at::Tensor table = take_if_there(name, {-1, d_model});
      if (!table.defined()) continue;
      are_sinusoids &= table.allclose(marian::sinusoids(table.size(0), d_model), 0, /*atol=*/0.01);
      tables[name] = table;
    }
    if (are_sinusoids) return Positions::kSinusoidal;
    tensors_.merge(tables);
    return Positions::kLearned;
  }

  void check_all_taken() const {
    if (tensors_.empty()) return;
    throw InputError("{} has {}, which config.json does not call for", file_,
                     tensors_.begin()->first);
  }

 private:
  fs::path file_;
  NamedTensors tensors_;
};

}  // namespace

NamedTensors read_marian_weights(const fs::path& folder, ModelConfig& model,
                                 int64_t vocabulary_size) {
  ForeignWeights foreign(folder);
  model.positions = foreign.drop_sinusoids(model.d_model);
  const at::Tensor order = marian::channel_order(model.d_model).argsort();
  NamedTensors weights;
  for (const auto& [ours, theirs, axis] : marian::counterparts(model)) {
    Shape shape(ours.ends_with("bias") || ours.ends_with("norm.weight") ? 1 : 2, -1);
    if (axis) shape[*axis] = model.d_model;
    const at::Tensor tensor = theirs == marian::kEmbedding
                                  ? foreign.take_embedding({vocabulary_size, model.d_model})
                                  : foreign.take(theirs, shape);
    weights[ours] = axis ? tensor.index_select(*axis, order) : tensor;
  }
  const at::Tensor bias = foreign.take_if_there(marian::kOutputBias, {1, vocabulary_size});
  weights["embedding.bias"] =
      bias.defined() ? bias[0] : weights["embedding.weight"].new_zeros({vocabulary_size});
  foreign.check_all_taken();
  return weights;
}

}  // namespace attend
