#include "launcher/engine/translation.h"

#include "checkpoint/model_files.h"
#include "core/base/files.h"
#include "core/base/lease.h"
#include "decode/load_model.h"
#include "decode/score_text.h"

namespace attend {
namespace {

struct Ensemble {
  std::optional<Vocabulary> vocabulary;
  std::vector<std::unique_ptr<Transformer>> owned;
  std::vector<const Transformer*> models;
  TargetLengths lengths;
  SourceTags tags;
  SourceProfile sources;  // the first model's
  Json identity;          // changes with any of their weights
};

Ensemble load_ensemble(const TranslationRequest& request, Team& team, at::Device device) {
  Ensemble ensemble;
  for (const std::string& path : request.models) {
    std::string folder;  // rank 0's, since a live run gets newer checkpoints
    team.on_first_rank([&] { folder = find_model(path); });
    folder = team.broadcast(folder);
    team.together([&] {
      const Vocabulary& vocabulary = ensemble.vocabulary
                                         ? *ensemble.vocabulary
                                         : ensemble.vocabulary.emplace(Vocabulary::load(folder));
      const Manifest manifest = Manifest::read(folder);
      ensemble.owned.push_back(
          load_model(folder, manifest, vocabulary, device, request.hardware.precision));
      ensemble.models.push_back(ensemble.owned.back().get());
      ensemble.lengths.add(manifest.target_lengths.or_assumed());
      if (ensemble.models.size() == 1) ensemble.sources = manifest.sources;
      ensemble.tags.add(manifest.tags.value_or(vocabulary.language_tags()));
      for (const FileRecord& shard : manifest.shards) ensemble.identity.push_back(shard.checksum);
    });
  }
  return ensemble;
}

// All that a resumed output must have in common with its beginning. The hardware may change.
Json settings_of_output(const TranslationRequest& request, const Ensemble& ensemble) {
  const SearchOptions& search = request.search;
  const TextOptions& text = request.text;
  const SamplingOptions sampling = text.sampling.value_or(SamplingOptions{});
  return {{"models", ensemble.identity},
          {"--score", !request.given.empty()},
          {"--by-token", request.by_token},
          {"--tag", request.tag},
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

ExitStatus run_translation(const TranslationRequest& request, Team& team, at::Device device,
                           const std::atomic<bool>& stop_requested) {
  const Ensemble ensemble = load_ensemble(request, team, device);
  const Vocabulary& vocabulary = *ensemble.vocabulary;
  SearchOptions search = request.search;
  search.lengths = request.length_ratio
                       ? TargetLengths{*request.length_ratio, /*longest=*/INT32_MAX}
                       : ensemble.lengths;
  const Translator translator(ensemble.models, vocabulary, search, request.batch_tokens);

  std::optional<HeldOutput> held;
  std::optional<StreamOutput> stream;
  TextOutput* output = nullptr;
  std::unique_ptr<TextTask> task;
  team.together([&] {
    const Tagger tagger(ensemble.tags, ensemble.sources, request.tag, vocabulary, request.guard);
    if (team.rank() == 0) {
      output = ResumableOutput::suits(request.output)
                   ? &held.emplace(request.output, settings_of_output(request, ensemble)).output()
                   : &stream.emplace(request.output);
    }
    TextOptions text = request.text;
    text.joins_subwords = text.joins_subwords && vocabulary.is_pre_split();
    text.is_interactive = stream && team.size() == 1;
    task = request.given.empty()
               ? translation_task(translator, vocabulary, ensemble.sources,
                                  {request.input, request.form, request.guard}, tagger, text)
               : scoring_task(translator, vocabulary,
                              {{request.input, request.given}, {}, {}, request.form}, tagger,
                              request.by_token);
  });
  return run_in_rounds(*task, team, output, stop_requested) ? kDone : kInterrupted;
}

}  // namespace attend
