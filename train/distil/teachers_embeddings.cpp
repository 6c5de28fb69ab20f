#include "train/distil/teachers_embeddings.h"

#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/linalg_qr.h>
#include <ATen/ops/tensor.h>

#include "checkpoint/model_files.h"
#include "core/device/flat_tensor.h"
#include "train/run/init.h"

namespace attend {
namespace {

// Returns `known` [pieces, teacher's width] in the shape and at the scale of `random` [pieces,
// student's width]. A random rotation spreads the components evenly over the channels.
at::Tensor fitted_to(const at::Tensor& random, const at::Tensor& known) {
  const int64_t width = random.size(1);
  const int64_t kept = std::min({width, known.size(1), known.size(0)});
  const at::Tensor centered = known.sub(known.mean(0));
  const at::Tensor axes = std::get<1>(at::linalg_eigh(centered.t().mm(centered))).slice(1, -kept);
  const at::Tensor rotation = std::get<0>(at::linalg_qr(random.slice(0, 0, kept).t())).t();
  const at::Tensor fitted = centered.mm(axes).mm(rotation);
  // The directions that a wider student has beyond the teacher's keep their random values.
  const at::Tensor covered = random.mm(rotation.t()).mm(rotation);
  return random.sub(covered).add(fitted.mul(covered.norm().div(fitted.norm().clamp_min(1e-12))));
}

}  // namespace

void start_from_embeddings_of(const fs::path& teacher, const Vocabularies& vocabularies,
                              Parameters& parameters) {
  constexpr size_t kFewestSharedPieces = 100;
  const fs::path folder = find_model(teacher);
  const Manifest manifest = Manifest::read(folder);
  const Vocabularies of_teacher = Vocabularies::load(folder);
  const FlatLayout layout = manifest.layout();
  std::vector<float> stored = read_weights(folder, manifest, layout);
  for (const FlatLayout::Entry& entry : parameters.layout().entries()) {
    const std::optional<Side> side = side_of_rows(entry.name);
    if (!side || entry.shape.size() != 2) continue;
    std::vector<int64_t> ours, theirs;
    for (TokenId id = 0; id < entry.shape.front(); ++id) {
      const std::string& piece = vocabularies[*side].piece(id);
      if (!of_teacher[*side].has_piece(piece)) continue;
      ours.push_back(id);
      theirs.push_back(of_teacher[*side].id_of(piece));
    }
    if (ours.size() < kFewestSharedPieces) continue;
    const bool is_source_table = *side == Side::kSource && manifest.config.model.has_source_table();
    const at::Tensor known = view_in(stored, layout.at(is_source_table ? "encoder.embedding.weight"
                                                                       : "embedding.weight"))
                                 .index_select(0, at::tensor(theirs));
    const at::Tensor table =
        parameters.buffers().weights.narrow(0, entry.offset, entry.elements()).view(entry.shape);
    at::Tensor on_host = table.cpu();
    const at::Tensor rows = at::tensor(ours);
    table.copy_(on_host.index_copy_(0, rows, fitted_to(on_host.index_select(0, rows), known)));
  }
}

}  // namespace attend
