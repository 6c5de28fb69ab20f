#include "interop/transformers/weights.h"

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "core/flat_layout.h"
#include "interop/files/safetensors.h"
#include "interop/files/torch_file.h"
#include "interop/transformers/layout.h"
#include "model/parameters.h"

namespace attend {
namespace {

// What a clone holds in a large file's place where Git LFS is not installed.
bool is_lfs_pointer(const fs::path& file) {
  return fs::is_regular_file(file) && fs::file_size(file) < 1024 &&
         read_file(file).starts_with("version https://git-lfs");
}

ForeignTensors tensors_in_folder(const fs::path& folder) {
  const bool is_pickled = !fs::exists(folder / kSafetensorsFile);
  const fs::path file = folder / (is_pickled ? "pytorch_model.bin" : kSafetensorsFile);
  if (!fs::exists(file)) {
    throw InputError("{} has neither {} nor pytorch_model.bin", folder, kSafetensorsFile);
  }
  if (is_lfs_pointer(file)) {
    throw InputError("{} is only a pointer to the weights: run git lfs pull there", file);
  }
  if (!is_pickled) return {read_safetensors(file), file, "config.json"};
  const TorchFile pickled(file);
  return {pickled.tensors_of(pickled.root()), file, "config.json"};
}

// Files hold a tied table under any or all of its `names`.
at::Tensor take_embedding(ForeignTensors& foreign, const std::vector<const char*>& names,
                          const Shape& shape) {
  at::Tensor table;
  for (const char* name : names) {
    const at::Tensor copy = foreign.take_if_there(name, shape);
    if (!table.defined()) table = copy;
    if (!copy.defined() || copy.allclose(table, 0, 0, /*equal_nan=*/true)) continue;
    if (name != std::string_view("lm_head.weight")) {
      throw InputError("{}: {} differs from the other embeddings, and config.json ties them",
                       foreign.file(), name);
    }
    // transformers' converter left this one untrained in some published models.
    log::warn("{}: {} differs from the embedding that config.json ties it to, and is ignored",
              foreign.file(), name);
  }
  return table.defined() ? table : foreign.take(names.front(), shape);
}

// Some files hold the sinusoids, which are dropped here. Any other table was learned, and stays.
Positions drop_sinusoids(ForeignTensors& foreign, int64_t d_model) {
  NamedTensors tables;
  bool are_sinusoids = true;
  for (const char* stack : {"encoder", "decoder"}) {
    const std::string name = marian::positions_of(stack);
    const at::Tensor table = foreign.take_if_there(name, {-1, d_model});
    if (!table.defined()) continue;
    are_sinusoids &= table.allclose(marian::sinusoids(table.size(0), d_model), 0, /*atol=*/0.01);
    tables[name] = table;
  }
  if (are_sinusoids) return Positions::kSinusoidal;
  for (const auto& [name, table] : tables) foreign.put(name, table);
  return Positions::kLearned;
}

}  // namespace

NamedTensors read_transformers_weights(const fs::path& folder, ModelConfig& model,
                                       BothSides<int64_t> sizes) {
  ForeignTensors foreign = tensors_in_folder(folder);
  model.positions = drop_sinusoids(foreign, model.d_model);
  std::vector<const char*> tied{marian::kEmbedding, marian::kEncoderEmbedding,
                                marian::kDecoderEmbedding, "lm_head.weight"};
  if (model.has_source_table()) tied.erase(tied.begin(), tied.begin() + 2);
  foreign.put(tied.front(), take_embedding(foreign, tied, {sizes.target, model.d_model}));
  if (model.has_source_table())
    foreign.put(marian::kEncoderEmbedding,
                foreign.take(marian::kEncoderEmbedding, {sizes.source, model.d_model}));
  NamedTensors weights =
      marian::take_counterparts(foreign, marian::counterparts(model), model.d_model);
  const at::Tensor bias = foreign.take_if_there(marian::kOutputBias, {1, sizes.target});
  weights[kOutputBias] =
      bias.defined() ? bias[0] : weights["embedding.weight"].new_zeros({sizes.target});
  foreign.check_all_taken();
  return weights;
}

}  // namespace attend
