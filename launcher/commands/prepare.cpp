#include "data/prepare/prepare.h"

#include <fmt/ranges.h>

#include <memory>
#include <sstream>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "data/fetch/fetched_corpus.h"
#include "launcher/commands/commands.h"

namespace attend {
namespace {

using Paths = std::vector<std::string>;

struct PrepareArguments {
  std::string fetched;
  std::vector<Paths> train;
  std::vector<Paths> valid;
  std::string columns;
  std::string out;
  std::string vocabulary;
  std::optional<double> max_ratio;
  PrepareOptions options;
};

std::optional<BothSides<int64_t>> parse_columns(const std::string& text) {
  if (text.empty()) return {};
  BothSides<int64_t> columns;
  char comma = 0;
  std::istringstream input(text);
  input >> columns.source >> comma >> columns.target;
  if (!input || !input.eof() || comma != ',' || std::min(columns.source, columns.target) < 1) {
    throw InputError("--columns is '{}', but must be two numbers from 1, such as 1,2", text);
  }
  return columns;
}

ParallelFiles parallel_files(const char* option, const Paths& paths, const std::string& columns) {
  if (paths.empty() || paths.size() > 2 || paths.back().empty()) {
    throw InputError("{} takes two files, or one with both sides, but has '{}'", option,
                     fmt::join(paths, "', '"));
  }
  return {{paths.front(), paths.size() == 2 ? paths.back() : ""}, parse_columns(columns)};
}

// What the command line says comes before what the corpus suggests.
void add_fetched(const fs::path& folder, const std::string& columns, PrepareOptions& options) {
  const CorpusLayout corpus = FetchedCorpus::read(folder).layout;
  const auto in_folder = [&](const ParallelFiles& files) -> ParallelFiles {
    return {{folder / files.source, files.target.empty() ? "" : folder / files.target},
            parse_columns(columns)};
  };
  for (const ParallelFiles& files : corpus.train) options.training.push_back(in_folder(files));
  if (corpus.valid && !options.validation) options.validation = in_folder(*corpus.valid);
  if (!options.vocabulary.size) options.vocabulary.size = corpus.vocabulary_size;
  if (corpus.max_ratio) options.cleaning.max_ratio = *corpus.max_ratio;
}

int run(const PrepareArguments& arguments) {
  if (arguments.valid.size() > 1) {
    throw InputError("--valid is given {} times: give it once", arguments.valid.size());
  }
  PrepareOptions options = arguments.options;
  if (!arguments.fetched.empty()) add_fetched(arguments.fetched, arguments.columns, options);
  for (const Paths& paths : arguments.train) {
    if (paths.size() == 1 && fs::is_directory(paths.front())) {
      add_fetched(paths.front(), arguments.columns, options);
    } else {
      options.training.push_back(parallel_files("--train", paths, arguments.columns));
    }
  }
  if (options.training.empty()) {
    throw InputError("there is no text: give --train SRC TGT, or the folder that fetch wrote");
  }
  for (const Paths& paths : arguments.valid) {
    options.validation = parallel_files("--valid", paths, arguments.columns);
  }
  if (arguments.max_ratio) options.cleaning.max_ratio = *arguments.max_ratio;
  if (options.cleaning.max_ratio > 0 && options.cleaning.max_ratio < 1) {
    throw InputError("--max-ratio is {}, but must be at least 1, or 0", options.cleaning.max_ratio);
  }
  if (!arguments.vocabulary.empty()) options.vocabulary.ready = arguments.vocabulary;
  options.out = arguments.out;
  prepare(options);
  return kDone;
}

}  // namespace

void add_prepare_command(CommandLine& command_line) {
  const auto arguments = std::make_shared<PrepareArguments>();
  PrepareOptions& options = arguments->options;
  Command command = command_line.add_command(
      "prepare", "Turns parallel text into a vocabulary and token shards.",
      "attend prepare --train train.en train.de --valid val.en val.de --out data");
  command.add("fetched", arguments->fetched, "A folder that attend fetch wrote").shown_as("FOLDER");
  command
      .add("--train", arguments->train,
           "Training text, a sentence a line, or one tab-separated file; may be repeated")
      .shown_as("SRC [TGT]");
  command.add("--valid", arguments->valid, "Validation text").shown_as("SRC [TGT]");
  command.add("--columns", arguments->columns, "Of source and target in tab-separated files")
      .shown_as("I,J");
  command.add("--out", arguments->out, "The folder to create").shown_as("DATA").required();
  command.add("--overwrite", options.overwrite, "Replace prepared data that is there");

  const Argument size =
      command.add("--vocab-size", options.vocabulary.size, "Pieces to learn; 37000 by default")
          .range(1, kLargestVocabulary)
          .shown_as("N");
  command
      .add("--vocab", arguments->vocabulary,
           "Use a SentencePiece .model, a fairseq dictionary, or the vocabulary of prepared data, "
           "a run or a model")
      .shown_as("FILE_OR_MODEL")
      .excludes(size);
  command.add("--pre-split", options.vocabulary.is_pre_split,
              "The text is already tokenized or split by BPE: its words are the tokens");

  command
      .add("--max-length", options.cleaning.max_length,
           "Drop training pairs with more tokens on a side")
      .range(1, 1'000'000);
  command
      .add("--max-ratio", arguments->max_ratio,
           "Drop those with one side more than so many times the other; 9 by default, 0 for none")
      .range(0, 1e6)
      .shown_as("R");
  command.add("--dedup", options.cleaning.drop_duplicates, "Drop a pair that has come before");
  command.add("--threads", options.threads, "Threads that encode; one a core by default, up to 16")
      .range(1, 4096)
      .shown_as("N");
  command.on_run([arguments] { return run(*arguments); });
}

}  // namespace attend
