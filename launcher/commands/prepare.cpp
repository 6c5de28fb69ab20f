#include "data/prepare/prepare.h"

#include <fmt/ranges.h>

#include <memory>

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
  std::vector<Paths> test;
  std::string columns;
  std::optional<PairFormat> format;
  std::string out;
  std::string vocabulary;
  std::optional<double> max_ratio;
  PrepareOptions options;
};

ParallelFiles parallel_files(const char* option, const Paths& paths,
                             const PrepareArguments& arguments) {
  if (paths.empty() || paths.size() > 2 || paths.back().empty()) {
    throw InputError("{} takes two files, or one with both sides, but has '{}'", option,
                     fmt::join(paths, "', '"));
  }
  return {{paths.front(), paths.size() == 2 ? paths.back() : ""},
          Columns::parse(arguments.columns),
          arguments.format};
}

std::optional<ParallelFiles> only_set(const char* option, const std::vector<Paths>& given,
                                      const PrepareArguments& arguments) {
  if (given.size() > 1)
    throw InputError("{} is given {} times: give it once", option, given.size());
  return given.empty() ? std::nullopt : std::optional(parallel_files(option, given[0], arguments));
}

// What the command line says comes before what the corpus suggests.
void add_fetched(const fs::path& folder, const PrepareArguments& arguments,
                 PrepareOptions& options) {
  const CorpusLayout corpus = FetchedCorpus::read(folder).layout;
  const auto in_folder = [&](const ParallelFiles& files) -> ParallelFiles {
    return {{folder / files.source, files.target.empty() ? "" : folder / files.target},
            Columns::parse(arguments.columns),
            arguments.format};
  };
  for (const ParallelFiles& files : corpus.train) options.training.push_back(in_folder(files));
  if (corpus.valid && !options.validation && options.split_validation == 0) {
    options.validation = in_folder(*corpus.valid);
  }
  if (corpus.test && !options.test && options.split_test == 0 && options.cleaning.drop_overlap) {
    options.test = in_folder(*corpus.test);
  }
  if (!options.vocabulary.size) options.vocabulary.size = corpus.vocabulary_size;
  if (corpus.max_ratio) options.cleaning.max_ratio = *corpus.max_ratio;
}

int run(const PrepareArguments& arguments) {
  PrepareOptions options = arguments.options;
  options.validation = only_set("--valid", arguments.valid, arguments);
  options.test = only_set("--test", arguments.test, arguments);
  if (!arguments.fetched.empty()) add_fetched(arguments.fetched, arguments, options);
  for (const Paths& paths : arguments.train) {
    if (paths.size() == 1 && fs::is_directory(paths.front())) {
      add_fetched(paths.front(), arguments, options);
    } else {
      options.training.push_back(parallel_files("--train", paths, arguments));
    }
  }
  if (options.training.empty()) {
    throw InputError("there is no text: give --train SRC TGT, or the folder that fetch wrote");
  }
  if (options.cleaning.drop_overlap && !options.validation && !options.test &&
      options.split_validation + options.split_test == 0) {
    throw InputError("--drop-overlap needs a validation or a test set: give one, or split one off");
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

void add_text_options(CLI::App& command, PrepareArguments& arguments) {
  constexpr double kMostHeldOut = 100'000;
  command.add_option("fetched", arguments.fetched, "A folder that attend fetch wrote")
      ->option_text("FOLDER");
  command
      .add_option("--train", arguments.train,
                  "Training text, a sentence a line, or one file with both sides; may be repeated")
      ->option_text("SRC [TGT]");
  CLI::Option* const valid =
      command.add_option("--valid", arguments.valid, "Validation text")->option_text("SRC [TGT]");
  CLI::Option* const test =
      command.add_option("--test", arguments.test, "Test text, which training is checked against")
          ->option_text("SRC [TGT]");
  command
      .add_option("--split-valid", arguments.options.split_validation,
                  "Take so many pairs out of the training text, for validation")
      ->check(between(1, kMostHeldOut))
      ->option_text("N")
      ->excludes(valid);
  command.add_option("--split-test", arguments.options.split_test, "And so many for the test")
      ->check(between(1, kMostHeldOut))
      ->option_text("N")
      ->excludes(test);
  add_choice(command, "--format", arguments.format, pair_formats(),
             "Of files with both sides: tsv, csv, jsonl or tmx; by default by their extension");
  command
      .add_option("--columns", arguments.columns,
                  "Source and target in such files: numbers, or header cells, keys or languages")
      ->option_text("SRC,TGT");
}

void add_vocabulary_options(CLI::App& command, PrepareArguments& arguments) {
  VocabularyOptions& options = arguments.options.vocabulary;
  CLI::Option* const ready =
      command
          .add_option("--vocab", arguments.vocabulary,
                      "Use a SentencePiece .model, a fairseq dictionary, or the vocabulary of "
                      "prepared data, a run or a model")
          ->option_text("FILE_OR_MODEL");
  CLI::Option* const pre_split =
      command.add_flag("--pre-split", options.is_pre_split,
                       "The text is already tokenized or split by BPE: its words are the tokens");
  command.add_option("--vocab-size", options.size, "Pieces to learn; 37000 by default")
      ->check(between(1, kLargestVocabulary))
      ->option_text("N")
      ->excludes(ready);
  add_choice(command, "--vocab-type", options.learning.type,
             {{"bpe", SegmenterType::kBpe}, {"unigram", SegmenterType::kUnigram}},
             "bpe, the default, or unigram")
      ->excludes(ready, pre_split);
  add_choice(command, "--normalize", options.learning.normalization,
             {{"nfc", Normalization::kNfc}, {"nfkc", Normalization::kNfkc}},
             "nfc, the default, gives text back as it was written; nfkc folds look-alikes")
      ->excludes(ready, pre_split);
  command
      .add_option("--character-coverage", options.learning.character_coverage,
                  "The share of the text's characters that get a piece; the rest take bytes")
      ->check(between(0.98, 1))
      ->option_text("SHARE")
      ->excludes(ready, pre_split);
}

}  // namespace

Action define_prepare(CLI::App& command) {
  const auto arguments = std::make_shared<PrepareArguments>();
  PrepareOptions& options = arguments->options;
  command.description("Turns parallel text into a vocabulary and token shards.");
  command.footer(
      "Example:\n  attend prepare --train train.en train.de --valid val.en val.de --out data");
  add_text_options(command, *arguments);
  command.add_option("--out", arguments->out, "The folder to create")
      ->option_text("DATA")
      ->required();
  command.add_flag("--overwrite", options.overwrite, "Replace prepared data that is there");

  add_vocabulary_options(command, *arguments);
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
  command.add_flag("--drop-overlap", options.cleaning.drop_overlap,
                   "Drop those with a sentence of the validation or the test set");
  command
      .add_option("--threads", options.threads,
                  "Threads that encode; one a core by default, up to 16")
      ->check(between(1, 4096))
      ->option_text("N");

  return [arguments] { return run(*arguments); };
}

}  // namespace attend
