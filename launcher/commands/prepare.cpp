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

Action define_prepare(CLI::App& command) {
  const auto arguments = std::make_shared<PrepareArguments>();
  PrepareOptions& options = arguments->options;
  command.description("Turns parallel text into a vocabulary and token shards.");
  command.footer(
      "Example:\n  attend prepare --train train.en train.de --valid val.en val.de --out data");
  command.add_option("fetched", arguments->fetched, "A folder that attend fetch wrote")
      ->option_text("FOLDER");
  command
      .add_option("--train", arguments->train,
                  "Training text, a sentence a line, or one tab-separated file; may be repeated")
      ->option_text("SRC [TGT]");
  command.add_option("--valid", arguments->valid, "Validation text")->option_text("SRC [TGT]");
  command
      .add_option("--columns", arguments->columns, "Of source and target in tab-separated files")
      ->option_text("I,J");
  command.add_option("--out", arguments->out, "The folder to create")
      ->option_text("DATA")
      ->required();
  command.add_flag("--overwrite", options.overwrite, "Replace prepared data that is there");

  CLI::Option* const size =
      command
          .add_option("--vocab-size", options.vocabulary.size, "Pieces to learn; 37000 by default")
          ->check(between(1, kLargestVocabulary))
          ->option_text("N");
  command
      .add_option(
          "--vocab", arguments->vocabulary,
          "Use a SentencePiece .model, a fairseq dictionary, or the vocabulary of prepared data, "
          "a run or a model")
      ->option_text("FILE_OR_MODEL")
      ->excludes(size);
  command.add_flag("--pre-split", options.vocabulary.is_pre_split,
                   "The text is already tokenized or split by BPE: its words are the tokens");

  command
      .add_option("--max-length", options.cleaning.max_length,
                  "Drop training pairs with more source or target tokens")
      ->check(between(1, 1'000'000))
      ->capture_default_str();
  command
      .add_option(
          "--max-ratio", arguments->max_ratio,
          "Drop those with one side more than so many times the other; 9 by default, 0 for none")
      ->check(between(0, 1e6))
      ->option_text("R");
  command.add_flag("--dedup", options.cleaning.drop_duplicates, "Drop a pair that has come before");
  command
      .add_option("--threads", options.threads,
                  "Threads that encode; one a core by default, up to 16")
      ->check(between(1, 4096))
      ->option_text("N");

  return [arguments] { return run(*arguments); };
}

}  // namespace attend
