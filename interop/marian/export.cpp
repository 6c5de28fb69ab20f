#include "core/base/files.h"
#include "interop/files/npz.h"
#include "interop/marian/layout.h"
#include "interop/marian/marian.h"
#include "interop/marian/model_parts.h"

namespace attend {

std::vector<std::string> settings_beyond_marian(const ModelConfig& model) {
  std::vector<std::string> reasons = marian::unsupported_attention(model);
  // Marian trains with these two, but its search then leaves the cached keys unnormalized, or gives
  // every step the first position.
  if (model.norm == NormPlace::kPre) reasons.emplace_back("model.norm is pre");
  if (model.positions == Positions::kLearned) reasons.emplace_back("model.positions is learned");
  if (model.positions == Positions::kFairseq) reasons.emplace_back("model.positions is fairseq");
  if (model.d_model % 2 != 0) reasons.emplace_back("model.d_model is odd");
  return reasons;
}

void export_marian_npz(const WholeModel& model, const fs::path& folder, Guard guard) {
  constexpr const char* kNpzFile = "model.npz";
  marian::check_can_run(model, guard);
  const Npz npz{marian::tensors_of(model),
                {{marian::kNpzSettings, marian::as_yaml(marian::options_of(model))}}};
  npz.write(folder / kNpzFile);
  write_file(folder / kMarianDecoderFile,
             marian::as_yaml({{"relative-paths", true},
                              {"models", Json::array({kNpzFile})},
                              {"vocabs", marian::write_vocabularies(model, folder)},
                              {"beam-size", 4},
                              {"normalize", model.text.tuned_alpha.value_or(0.6)},
                              {"mini-batch", 32},
                              {"maxi-batch", 100},
                              {"maxi-batch-sort", "src"}}));
}

}  // namespace attend
