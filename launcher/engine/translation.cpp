#include "launcher/engine/translation.h"

#include "checkpoint/model_files.h"
#include "core/base/files.h"
#include "core/base/lease.h"
#include "decode/model.h"
#include "decode/score_text.h"

namespace attend {
namespace {

std::vector<Model> load_ensemble(const TranslationRequest& request, TranslationRanks& ranks,
                                 at::Device device) {
  std::vector<Model> models;
  for (const std::string& path : request.models) {
    std::string folder;  // rank 0's, since a live run gets newer checkpoints
    ranks.on_first_rank([&] { folder = find_model(path); });
    folder = ranks.broadcast(folder);
    ranks.together([&] { models.push_back(Model::load(folder, device, request.hardware)); });
  }
  return models;
}

// All that a resumed output must have in common with its beginning. The hardware may change.
Json settings_of_output(const TranslationRequest& request, const TextTranslator& translator) {
  Json checksums;
  for (const Model& model : translator.models()) {
    for (const FileRecord& shard : model.manifest.shards) checksums.push_back(shard.checksum);
  }
  const SearchOptions& search = translator.options().search;
  const TextOptions& text = request.text;
  const SamplingOptions sampling = text.sampling.value_or(SamplingOptions{});
  return {{"models", checksums},
          {"--score", !request.to_score.empty()},
          {"--by-token", request.by_token},
          {"--tag", request.tag},
          {"--prefix", request.prefix.empty() ? Json() : Json(request.prefix)},
          {"--beam", search.beam},
          {"--n-best", text.n_best_rows ? Json(search.n_best) : Json()},
          {"--length-penalty", search.penalty == LengthPenalty::kPaper ? "paper" : "power"},
          {"--alpha", search.alpha},
          {"--max-length-ratio", request.length_ratio ? Json(*request.length_ratio) : Json()},
          {"--max-length-extra", search.extra_length},
          {"--no-repeat-ngram", search.bans.repeated_ngram},
          {"--no-unk", search.bans.unknown},
          {"--sample", text.sampling.has_value()},
          {"--seed", sampling.seed},
          {"--temperature", sampling.temperature},
          {"--top-k", sampling.top_k},
          {"--split-sentences", text.splitting.splits_sentences == true},
          {"--no-split-sentences", text.splitting.splits_sentences == false},
          {"--translate-letterless", text.splitting.translates_letterless},
          {"the source language", text.splitting.language},
          {"--remove-bpe", text.joins_subwords}};
}

// A ResumableOutput, with the lease that keeps a second job out of its folder.
class HeldOutput {
 public:
  HeldOutput(const fs::path& file, Json settings)
      : folder_(ResumableOutput::create_folder_for(file, Lease::kFile)),
        lease_(folder_),
        output_(file, std::move(settings)) {}
  ~HeldOutput() {
    if (output_.has_work_to_keep()) return;
    // The lease goes last, and the folder only if it is empty: another job may have it by then.
    std::error_code ignored;
    for (const fs::path& entry : fs::directory_iterator(folder_, ignored)) {
      if (entry.filename() != Lease::kFile) fs::remove_all(entry, ignored);
    }
    lease_.reset();
    fs::remove(folder_, ignored);
  }
  HeldOutput(const HeldOutput&) = delete;
  HeldOutput& operator=(const HeldOutput&) = delete;

  TextOutput& output() { return output_; }

 private:
  fs::path folder_;
  std::optional<Lease> lease_;
  ResumableOutput output_;
};

}  // namespace

ExitStatus run_translation(const TranslationRequest& request, TranslationRanks& ranks,
                           at::Device device, const std::atomic<bool>& stop_requested) {
  std::vector<Model> models = load_ensemble(request, ranks, device);
  std::optional<TextTranslator> translator;
  std::optional<HeldOutput> held;
  std::optional<StreamOutput> stream;
  TextOutput* output = nullptr;
  std::unique_ptr<TextTask> task;
  ranks.together([&] {
    translator.emplace(std::move(models), request);
    if (ranks.rank() == 0) {
      output =
          ResumableOutput::suits(request.output)
              ? &held.emplace(request.output, settings_of_output(request, *translator)).output()
              : &stream.emplace(request.output);
    }
    const bool is_interactive = stream && ranks.size() == 1;
    task =
        request.to_score.empty()
            ? translation_task(*translator, {request.input, request.form, is_interactive})
            : scoring_task(*translator, {{request.input, request.to_score}, {}, {}, request.form},
                           request.by_token);
  });
  return run_in_rounds(*task, ranks, output, stop_requested) ? kDone : kInterrupted;
}

}  // namespace attend
