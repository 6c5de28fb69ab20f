#include "data/prepare.h"

#include <memory>
#include <utility>

#include "core/errors.h"
#include "launcher/commands/commands.h"

namespace attend {
namespace {

struct Arguments {
  std::vector<std::pair<std::string, std::string>> train;
  std::vector<std::pair<std::string, std::string>> valid;
  std::string out;
  std::string vocabulary;
  PrepareOptions options;
};

int run(const Arguments& arguments) {
  if (arguments.valid.size() > 1) {
    throw InputError("--valid is given {} times: give it once", arguments.valid.size());
  }
  PrepareOptions options = arguments.options;
  for (const auto& [source, target] : arguments.train) options.training.push_back({source, target});
  for (const auto& [source, target] : arguments.valid) options.validation = {source, target};
  if (!arguments.vocabulary.empty()) options.vocabulary = arguments.vocabulary;
  options.out = arguments.out;
  prepare(options);
  return kDone;
}

}  // namespace

void add_prepare_command(CommandLine& command_line) {
  const auto arguments = std::make_shared<Arguments>();
  PrepareOptions& options = arguments->options;
  Command command = command_line.add_command(
      "prepare", "Turns parallel text into a vocabulary and token shards.",
      "attend prepare --train train.en train.de --valid val.en val.de --out data");
  command.add("--train", arguments->train, "Training text, a sentence a line; may be repeated")
      .shown_as("SRC TGT")
      .required();
  command.add("--valid", arguments->valid, "Validation text").shown_as("SRC TGT");
  command.add("--out", arguments->out, "The folder to create").shown_as("DATA").required();
  const Argument size =
      command.add("--vocab-size", options.vocabulary_size, "Pieces of the joint BPE to learn")
          .range(1, 1'000'000);
  command
      .add("--vocab", arguments->vocabulary,
           "Use a SentencePiece .model, or the vocabulary of prepared data, a run or a model")
      .shown_as("FILE_OR_MODEL")
      .excludes(size);
  command.add("--max-length", options.max_length, "Drop training pairs with more tokens on a side")
      .range(1, 1'000'000);
  command.add("--threads", options.threads, "Threads that encode; one a core by default")
      .range(1, 4096);
  command.on_run([arguments] { return run(*arguments); });
}

}  // namespace attend
