#include "interop/export.h"

#include "interop/bergamot/bergamot.h"
#include "interop/ctranslate2/ctranslate2.h"
#include "interop/marian/marian.h"
#include "interop/own_names.h"
#include "interop/transformers/transformers.h"

namespace attend {

// transformers, unless the model was made for Marian, or only another program can run it.
static std::string suitable_format(const Config& config, bool is_int8) {
  const auto runs = [&](Deploy program) { return settings_beyond(program, config.model).empty(); };
  if (is_int8) return "ctranslate2";
  if (config.runtime.deploy == Deploy::kMarian) return "marian-npz";
  if (config.model.has_ssru()) return runs(Deploy::kBergamot) ? "bergamot" : "marian-npz";
  return !runs(Deploy::kTransformers) && runs(Deploy::kCtranslate2) ? "ctranslate2"
                                                                    : "transformers";
}

std::vector<std::string> settings_beyond(Deploy program, const ModelConfig& model) {
  switch (program) {
    case Deploy::kCtranslate2:
      return settings_beyond_ctranslate2(model);
    case Deploy::kTransformers:
      return settings_beyond_transformers(model);
    case Deploy::kMarian:
    case Deploy::kBergamot: {
      std::vector<std::string> reasons = program == Deploy::kMarian
                                             ? settings_beyond_marian(model)
                                             : settings_beyond_bergamot(model);
      if (model.positions == Positions::kSinusoidal)
        reasons.emplace_back("model.positions is not marian");
      return reasons;
    }
    case Deploy::kNone:
      break;
  }
  return {};
}

std::string export_model(const WholeModel& model, const std::filesystem::path& folder,
                         const ExportOptions& options) {
  std::string format =
      options.format.empty() ? suitable_format(model.config, options.is_int8) : options.format;
  if (options.is_int8 && format != "ctranslate2")
    throw InputError("--int8 is for --format ctranslate2, and not for {}", format);
  if (format != "safetensors" && !model.vocabularies.source().parts().replacements.empty()) {
    options.guard.refuse(
        "the export cannot map ’ “ ” and the like to ASCII, as this model needs. Its input must go "
        "through the original's preprocess.sh first");
  }
  if (format == "safetensors") export_under_own_names(model, folder);
  if (format == "ctranslate2") export_for_ctranslate2(model, folder, options.is_int8);
  if (format == "transformers") export_for_transformers(model, folder, options.guard);
  if (format == "marian") export_as_marian_mt_model(model, folder, options.guard);
  if (format == "marian-npz") export_marian_npz(model, folder, options.guard);
  if (format == "bergamot") export_for_bergamot(model, folder, options.guard);
  return format;
}

}  // namespace attend
