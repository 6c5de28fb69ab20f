#include <algorithm>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "data/fetch/fetched_corpus.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/format_arguments.h"
#include "launcher/commands/hardware_arguments.h"

namespace attend {
namespace {

struct FilterArguments {
  FilterOptions options;
  std::vector<std::string> input;
  FormatArguments format;
  HardwareArguments hardware;
};

BothSides<std::string> training_text_of(const fs::path& fetched) {
  const std::vector<ParallelFiles> corpora = FetchedCorpus::read(fetched).layout.train;
  if (corpora.size() != 1) {
    throw InputError("{} holds {} corpora: give the files of one, such as {}", fetched,
                     corpora.size(), corpora.at(0).name());
  }
  const ParallelFiles& files = corpora.front();
  return {fetched / files.source, files.target.empty() ? fs::path() : fetched / files.target};
}

int run(const FilterArguments& arguments, const CLI::App& command) {
  FilterRequest request{arguments.options, arguments.hardware.request(command)};
  const std::vector<std::string>& paths = arguments.input;
  if (request.files_to_write().empty()) {
    throw InputError("nothing would be written: give --output for the good pairs, or --scores");
  }
  if (std::ranges::count(paths, "") + std::ranges::count(request.output, "") > 0) {
    throw InputError("the name of a file is empty");
  }
  BothSides<std::string> files{paths.front(), paths.size() == 2 ? paths.back() : ""};
  if (files.target.empty() && fs::is_directory(files.source))
    files = training_text_of(files.source);
  request.input = arguments.format.files(files);
  return run_in_engine(request);
}

}  // namespace

Action define_filter(CLI::App& command) {
  command.description("Drops the pairs that are misaligned, cut short or untranslated.");
  command.footer("Example:\n  attend filter crawl.en crawl.de --output clean.en clean.de");
  const auto arguments = std::make_shared<FilterArguments>();
  FilterOptions& options = arguments->options;
  command
      .add_option(
          "text", arguments->input,
          "A sentence a line, one file with both sides, or a folder that attend fetch wrote")
      ->option_text("SRC [TGT]")
      ->expected(1, 2)
      ->required();
  command
      .add_option("--output", options.output,
                  "The pairs that are kept: a file for each side, or one .tsv, .csv or .jsonl")
      ->option_text("SRC [TGT]")
      ->expected(1, 2);
  command
      .add_option("--scores", options.scores,
                  "A line for each pair with its score; higher is better")
      ->option_text("FILE");
  command
      .add_option("--keep", options.share_to_keep,
                  "Keep this share of the pairs, the best ones; by default a threshold is chosen")
      ->check(between(0, 1))
      ->option_text("SHARE");
  CLI::Option* const model = command
                                 .add_option("--model", options.models,
                                             "Trained models to ask as well, of either direction")
                                 ->option_text("MODEL...");
  command.add_option("--tag", options.tag, "For a model that needs one, such as '>>fr<<'")
      ->option_text("TAG")
      ->needs(model);
  command.add_flag("--keep-noise", options.keeps_noise,
                   "Drop nothing by prepare's rules, and give each pair a score");
  arguments->format.add_options(command);
  add_force_flag(command, options.guard, "Accept text that seems misaligned or garbled throughout");
  arguments->hardware.add_options(command);
  return [arguments, &command] { return run(*arguments, command); };
}

}  // namespace attend
