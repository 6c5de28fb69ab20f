#include "data/fetch/fetch.h"

#include <memory>

#include "core/base/errors.h"
#include "launcher/commands/commands.h"

namespace attend {
namespace {

struct FetchArguments {
  std::string corpus;
  std::string out;
  bool list = false;
  FetchOptions options;
};

int run(const FetchArguments& arguments) {
  const CorpusDescription corpus = CorpusDescription::load(arguments.corpus);
  if (arguments.list) {
    for (const Download& download : corpus.downloads) fmt::print("{}\n", download.url);
    return kDone;
  }
  if (arguments.out.empty()) throw InputError("--out is required. See attend fetch --help");
  FetchOptions options = arguments.options;
  options.out = arguments.out;
  fetch(corpus, options);
  return kDone;
}

}  // namespace

Action define_fetch(CLI::App& command) {
  const auto arguments = std::make_shared<FetchArguments>();
  FetchOptions& options = arguments->options;
  command.description("Downloads a public corpus, ready for prepare.");
  command.footer(
      "Example:\n  attend fetch wmt14-en-de --out text && attend prepare text --out data");
  command
      .add_option("corpus", arguments->corpus,
                  "wmt14-en-de, wmt14-en-fr, multi30k, multi30k-en-fr, or a YAML file")
      ->required();
  command.add_option("--out", arguments->out, "The folder for the text")->option_text("DIR");
  command
      .add_option("--mirror", options.mirror, "Take the downloads from here, under their own names")
      ->option_text("DIR_OR_URL");
  command.add_flag("--list", arguments->list, "Only print the addresses, for making a mirror");
  add_number(command, "--retries", options.retries, {0, 1000}, "After failures in a row");
  command.add_flag("--skip-checksums", options.skip_checksums,
                   "Take files that differ from their known checksums");

  return [arguments] { return run(*arguments); };
}

}  // namespace attend
