#include "core/base/errors.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/format_arguments.h"
#include "launcher/commands/hardware_arguments.h"
#include "launcher/engine_commands.h"

namespace attend {
namespace {

// The request, and what the command line has in another form.
struct TranslateArguments : TranslationRequest {
  std::optional<int64_t> n_best;
  bool sample = false;
  int64_t seed = 1;
  SamplingOptions sampling;
  std::optional<std::string> glossary_file;
  FormatArguments glossary_format;
  HardwareArguments hardware_arguments;
};

int run(const TranslateArguments& arguments) {
  TranslationRequest request = static_cast<const TranslationRequest&>(arguments);
  request.search.n_best = arguments.n_best.value_or(1);
  if (!arguments.sample && request.search.n_best > request.search.beam) {
    throw InputError("--n-best is {0}, but the beam holds only {1}: add --beam {0}",
                     request.search.n_best, request.search.beam);
  }
  request.text.n_best_rows = arguments.n_best.has_value();
  if (arguments.sample) {
    request.text.sampling = arguments.sampling;
    request.text.sampling->seed = arguments.seed;
  }
  if (arguments.glossary_file)
    request.glossary = arguments.glossary_format.files_of("--glossary", {*arguments.glossary_file});
  return run_in_engine(request);
}

// What an output may be, and what is translated at once. `score` takes none of it.
void add_output_options(CLI::App& command, TranslateArguments& arguments, CLI::Option* score) {
  command
      .add_option("--max-length-ratio", arguments.length_ratio,
                  "An output has at most this times its source's tokens, and the extra ones; by "
                  "default what the training pairs needed")
      ->check(between(0, 100))
      ->option_text("R")
      ->excludes(score);
  add_number(command, "--max-length-extra", arguments.search.extra_length,
             {0, kMostTokensOfSentence}, "Those extra tokens")
      ->excludes(score);
  add_count(command, "--no-repeat-ngram", arguments.search.bans.repeated_ngram, {0, 1000},
            "Never write the same N tokens in a row twice; 0 allows it")
      ->excludes(score);
  command.add_flag("--no-unk", arguments.search.bans.unknown, "Never write <unk>")->excludes(score);
  command
      .add_flag_callback(
          "--no-shortlist", [&arguments] { arguments.uses_shortlist = false; },
          "Search the whole vocabulary, though the model has a lexical shortlist")
      ->excludes(score);
  for (CLI::Option* flag :
       add_switch(command, arguments.text.splitting.splits_sentences,
                  {"--split-sentences",
                   "Translate each sentence by itself, even with a model that takes paragraphs"},
                  {"--no-split-sentences",
                   "Translate each line whole, even with a model that takes sentences"})) {
    flag->excludes(score);
  }
  command
      .add_flag("--translate-letterless", arguments.text.splitting.translates_letterless,
                "Give the model text without letters too, which by default comes through as it is")
      ->excludes(score);
  command
      .add_option("--source-language", arguments.text.splitting.language,
                  "Whose abbreviations end no sentence, beside those that the model has learned")
      ->option_text("CODE");
}

// What must come through, and which words must be used. `score` takes none of it.
void add_wording_options(CLI::App& command, TranslateArguments& arguments, CLI::Option* score) {
  CLI::Option* const glossary =
      command
          .add_option("--glossary", arguments.glossary_file,
                      "A table of terms and the translations that they must get")
          ->option_text("FILE")
          ->excludes(score);
  for (CLI::Option* option : arguments.glossary_format.add_table_options(command, "the glossary"))
    option->needs(glossary);
  command
      .add_flag("--alignments", arguments.text.prints_alignments,
                "After a tab, list the links between source and output words, such as 0-0 1-2")
      ->excludes(score);
  command
      .add_flag_callback(
          "--no-protect", [&arguments] { arguments.text.protects = false; },
          "Give the model each line as it is, with its tags, format strings, addresses, emoji and "
          "capitals")
      ->excludes(score);
}

}  // namespace

Action define_translate(CLI::App& command) {
  command.description("Translates text, a line for each line.");
  command.footer("Example:\n  attend translate model --input test.en --output test.de");
  const auto arguments = std::make_shared<TranslateArguments>();
  command
      .add_option("models", arguments->models,
                  "A checkpoint, an averaged model or a run; several are an ensemble")
      ->required();
  command.add_option("--input", arguments->input, "Source text; by default standard input")
      ->option_text("FILE");
  command
      .add_option("--output", arguments->output,
                  "Appears when whole, compressed if it is named so, and the same command resumes "
                  "it; by default standard output")
      ->option_text("FILE");
  command
      .add_option("--tag", arguments->tag, "Put before each line that has none, such as '>>fr<<'")
      ->option_text("TAG");
  command
      .add_option("--prefix", arguments->prefix,
                  "Begin each translation with this text, or with a language token such as __de__")
      ->option_text("TEXT");
  add_number(command, "--beam", arguments->search.beam, {1, 1000},
             "Hypotheses kept; 1 is greedy search");
  add_number(command, "--alpha", arguments->search.alpha, {0, 10},
             "Exponent of the length penalty. Without this and --length-penalty, a model's own "
             "tuned penalty is used");
  add_choice(command, "--length-penalty", arguments->search.penalty,
             {{"paper", LengthPenalty::kPaper}, {"power", LengthPenalty::kPower}},
             "paper: ((5 + length) / 6)^alpha; power: length^alpha");
  CLI::Option* const n_best =
      add_count(command, "--n-best", arguments->n_best, {1, 1000},
                "List so many for each line: line number, score, log-probability and text");
  CLI::Option* const sample = command.add_flag("--sample", arguments->sample,
                                               "Draw each token at random, in place of search");
  add_number(command, "--seed", arguments->seed, {0, 4294967295.0}, "Of the draws")->needs(sample);
  add_number(command, "--temperature", arguments->sampling.temperature, {0.01, 100},
             "Divides the logits")
      ->needs(sample);
  add_number(command, "--top-k", arguments->sampling.top_k, {0, 1e6},
             "Draw among so many likeliest; 0 is all")
      ->needs(sample);
  CLI::Option* const score =
      command
          .add_option("--score", arguments->to_score,
                      "Do not translate, but list the scores of these translations")
          ->option_text("FILE")
          ->excludes(sample)
          ->excludes(n_best);
  command
      .add_flag("--by-token", arguments->by_token,
                "List each token's log-probability, in place of the text")
      ->needs(score);
  add_output_options(command, *arguments, score);
  add_wording_options(command, *arguments, score);
  command.add_flag("--remove-bpe", arguments->text.joins_subwords,
                   "Join the subwords of a model that was trained on pre-split text");
  add_plain_text_flag(command, arguments->form);
  add_force_flag(command, arguments->guard,
                 "Accept a missing or unknown tag, and text that is not split as the model's was");
  add_number(command, "--batch-tokens", arguments->batch_tokens, {0, 1e6},
             "Source tokens times the beam, at once; 0 suits the device");
  arguments->hardware_arguments.add_options(command);
  return [arguments, &command] {
    arguments->takes_tuned_alpha =
        command.count("--alpha") + command.count("--length-penalty") == 0;
    static_cast<RanksRequest&>(*arguments) = arguments->hardware_arguments.request(command);
    return run(*arguments);
  };
}

}  // namespace attend
