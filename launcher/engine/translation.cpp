#include "core/base/files.h"
#include "decode/held_output.h"
#include "decode/model.h"
#include "decode/score_text.h"
#include "decode/translate_text.h"
#include "launcher/engine/commands.h"
#include "launcher/engine/shared_text_job.h"

namespace attend {
namespace {

// All that a resumed output must have in common with its beginning. The hardware may change.
Json settings_of_output(const TranslationRequest& request, const TextTranslator& translator,
                        const Json& glossary_hash) {
  const SearchOptions& search = translator.options().search;
  const TextOptions& text = request.text;
  const SamplingOptions sampling = text.sampling.value_or(SamplingOptions{});
  return {{"models", checksums_of(translator.models())},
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
          {"--no-shortlist", !request.uses_shortlist},
          {"--sample", text.sampling.has_value()},
          {"--seed", sampling.seed},
          {"--temperature", sampling.temperature},
          {"--top-k", sampling.top_k},
          {"--split-sentences", text.splitting.splits_sentences == true},
          {"--no-split-sentences", text.splitting.splits_sentences == false},
          {"--translate-letterless", text.splitting.translates_letterless},
          {"the source language", text.splitting.language},
          {"--remove-bpe", text.joins_subwords},
          {"--glossary", glossary_hash},
          {"--alignments", text.prints_alignments},
          {"--no-protect", !text.protects}};
}

void check_texts(const TranslationRequest& request) {
  const std::array inputs{request.input, request.to_score,
                          request.glossary ? request.glossary->source : ""};
  for (const std::string& input : inputs) {
    if (!input.empty()) check_readable(input);
  }
  check_is_no_input(request.output, inputs);
  if (std::ranges::count(inputs, "-") > 1) {
    throw InputError("standard input can be only one of the texts: name a file for the other");
  }
}

ExitStatus run_translation(const TranslationRequest& request, TranslationRanks& ranks,
                           at::Device device, const std::atomic<bool>& stop_requested) {
  std::vector<Model> models = load_on_all_ranks(request.models, ranks, device, request.hardware);
  std::optional<TextTranslator> translator;
  std::optional<HeldOutput> held;
  std::optional<StreamOutput> stream;
  TextOutput* output = nullptr;
  std::unique_ptr<TextTask> task;
  ranks.together([&] {
    translator.emplace(std::move(models), request);
    if (ranks.rank() == 0) {
      Json glossary_hash;
      if (request.glossary) {
        Glossary glossary(*request.glossary);
        glossary_hash = glossary.hash();
        translator->use_glossary(std::move(glossary));
      }
      output = ResumableOutput::suits(request.output)
                   ? &held.emplace(request.output,
                                   settings_of_output(request, *translator, glossary_hash))
                          .output()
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

}  // namespace

int run(const TranslationRequest& given) {
  TranslationRequest request = given;
  std::string no_glossary;
  return run_on_its_ranks(
      {.request = request,
       .models = request.models,
       .inputs = {&request.input, &request.to_score,
                  request.glossary ? &request.glossary->source : &no_glossary},
       .outputs = {&request.output},
       .names_a_file = is_named_file(request.input) || is_named_file(request.output),
       .resumes = ResumableOutput::suits(request.output),
       .check_paths = [&] { check_texts(request); },
       .work = std::bind_front(run_translation, std::cref(request))});
}

}  // namespace attend
