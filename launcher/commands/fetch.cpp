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

void add_fetch_command(CommandLine& command_line) {
  const auto arguments = std::make_shared<FetchArguments>();
  FetchOptions& options = arguments->options;
  Command command = command_line.add_command(
      "fetch", "Downloads a public corpus, ready for prepare.",
      "attend fetch wmt14-en-de --out text && attend prepare text --out data");
  command
      .add("corpus", arguments->corpus,
           "wmt14-en-de, wmt14-en-fr, multi30k, multi30k-en-fr, or a YAML file")
      .required();
  command.add("--out", arguments->out, "The folder for the text").shown_as("DIR");
  command.add("--mirror", options.mirror, "Take the downloads from here, under their own names")
      .shown_as("DIR_OR_URL");
  command.add("--list", arguments->list, "Only print the addresses, for making a mirror");
  command.add("--retries", options.retries, "After failures in a row").range(0, 1000);
  command.add("--skip-checksums", options.skip_checksums,
              "Take files that differ from their known checksums");
  command.on_run([arguments] { return run(*arguments); });
}

}  // namespace attend
