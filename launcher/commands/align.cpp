#include "core/base/errors.h"
#include "data/align/text_aligner.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/format_arguments.h"

namespace attend {
namespace {

struct AlignArguments {
  AlignOptions options;
  std::vector<std::string> text;
  std::vector<std::vector<std::string>> training;
  FormatArguments format;
};

int run(const AlignArguments& arguments) {
  AlignOptions options = arguments.options;
  options.text = arguments.format.files_of("align", arguments.text);
  for (const std::vector<std::string>& paths : arguments.training)
    options.training.push_back(arguments.format.files_of("--train", paths));
  if (options.output.empty()) throw InputError("the name of a file is empty");
  align_text(options);
  return kDone;
}

}  // namespace

Action define_align(CLI::App& command) {
  command.description("Finds the words that translate each other, and writes links such as 3-4.");
  command.footer("Example:\n  attend align train.en train.de --output train.links");
  const auto arguments = std::make_shared<AlignArguments>();
  AlignOptions& options = arguments->options;
  command.add_option("text", arguments->text, "A sentence a line, or one file with both sides")
      ->option_text("SRC [TGT]")
      ->expected(1, 2)
      ->required();
  command.add_option("--train", arguments->training, "Further text to learn from; may be repeated")
      ->option_text("SRC [TGT]");
  command
      .add_option("--output", options.output, "A line for each pair; by default standard output")
      ->option_text("FILE");
  command.add_flag_callback(
      "--pre-split", [&options] { options.breaks = WordBreaks::kSpaces; },
      "Spaces separate all words, also those of Chinese, Japanese or Thai");
  arguments->format.add_options(command);
  add_count(command, "--threads", options.threads, {1, 4096}, "One a core by default, up to 16");
  return [arguments] { return run(*arguments); };
}

}  // namespace attend
